import atexit
import gc

import pytest
from hypothesis import HealthCheck, settings

pytest_plugins = ["tests.support.fixtures", "tests.support.postgres", "tests.support.databases"]

GC_THRESHOLD = 50_000

# Property tests are seeded, and do not depend on the machine's speed.
settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("seeded")


@pytest.hookimpl(wrapper=True)
def pytest_collection():
    """Exclude the imported modules from garbage collection, which would traverse them and free nothing."""
    gc.disable()
    try:
        return (yield)
    finally:
        gc.freeze()
        gc.set_threshold(GC_THRESHOLD)
        gc.enable()


def pytest_unconfigure():
    """Leave no object frozen at exit, or the image renderer reports its uncollected objects as leaks."""
    gc.unfreeze()
    atexit.unregister(gc.freeze)  # registered by `reduce_collections`
