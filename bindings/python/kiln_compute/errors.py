"""What Kiln raises. A message names the cause and, where there is one, the remedy."""


class KilnWarning(UserWarning):
    """Work has gone on, but something deserves attention, such as a device's fault."""


class KilnError(RuntimeError):
    """The base of Kiln's exceptions."""


class InvalidArgumentError(KilnError, ValueError):
    """An argument was refused, and nothing was changed."""


class UnknownProviderError(InvalidArgumentError):
    """No provider has this id."""


class OutOfMemoryError(KilnError, MemoryError):
    """The device or the host has too little memory."""


class DeviceError(KilnError):
    """The driver failed, or the device gave wrong results. Another provider may work."""


class StorageError(KilnError, OSError):
    """A file could not be read or written."""


class MismatchError(KilnError):
    """Stored data was made with other parameters, or an opening is not what was committed to."""


class DamagedError(KilnError):
    """Stored data is wrong, missing or unreadable."""


class BusyError(KilnError):
    """Another job holds the directory."""


class NotFiniteError(KilnError):
    """Gradients hold a NaN or an infinity."""


def for_status(status: int) -> type[KilnError]:
    """Returns the class for a KILN_ERROR_* of the C API."""
    classes: dict[int, type[KilnError]] = {
        1: InvalidArgumentError,
        2: UnknownProviderError,
        3: OutOfMemoryError,
        4: DeviceError,
        5: DeviceError,
        7: StorageError,
        8: MismatchError,
        9: DamagedError,
        10: BusyError,
        12: NotFiniteError,
        13: DeviceError,
    }
    return classes.get(status, KilnError)
