"""The wizard of `deskhand init` and the checks of `deskhand doctor`."""
