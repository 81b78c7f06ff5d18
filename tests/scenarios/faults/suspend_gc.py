"""The fork server's first import. The later ones leave almost no garbage, and `run_bot` enables collection again."""

import gc

gc.disable()
