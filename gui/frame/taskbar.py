"""Tells Windows' taskbar that the window is Driftline's. It would otherwise pin pythonw.exe, which opens nothing."""

import ctypes
import sys
import uuid
from pathlib import Path

from PySide6.QtWidgets import QWidget

from resources import APPLICATION_ID, LAUNCHER

_PROPERTY_STORE = uuid.UUID("886d8eeb-8cf2-4446-8d02-cdba1dbdcf99").bytes_le
_APP_USER_MODEL = uuid.UUID("9f4c2855-9f79-4b39-a8d0-e1d42de1d5f3").bytes_le
_COMMAND, _ICON, _NAME, _ID = 2, 3, 4, 5  # Its properties.
_RELEASE, _SET_VALUE = 2, 6  # Places among IPropertyStore's methods.
_WIDE_TEXT = 31


class _Variant(ctypes.Structure):
    """A PROPVARIANT that holds text."""

    _fields_ = (("type", ctypes.c_uint64), ("text", ctypes.c_wchar_p), ("unused", ctypes.c_void_p))


def identify(window: QWidget) -> None:
    """For the Windows build. The ID matches the Start Menu's shortcut, and the rest serves a copy that has none."""
    if sys.platform == "win32" and (launcher := Path(sys.executable).parents[1] / LAUNCHER).exists():
        shell, store = ctypes.windll.shell32, ctypes.POINTER(ctypes.POINTER(ctypes.c_void_p))()
        shell.SetCurrentProcessExplicitAppUserModelID(APPLICATION_ID)
        if (
            shell.SHGetPropertyStoreForWindow(ctypes.c_void_p(window.winId()), _PROPERTY_STORE, ctypes.byref(store))
            == 0
        ):
            set_value = ctypes.WINFUNCTYPE(ctypes.c_long, *[ctypes.c_void_p] * 3)(store[0][_SET_VALUE])
            values = {_COMMAND: f'"{launcher}"', _ICON: f"{launcher},0", _NAME: "Driftline", _ID: APPLICATION_ID}
            for key, text in values.items():
                set_value(store, _APP_USER_MODEL + key.to_bytes(4, "little"), ctypes.byref(_Variant(_WIDE_TEXT, text)))
            ctypes.WINFUNCTYPE(ctypes.c_ulong, ctypes.c_void_p)(store[0][_RELEASE])(store)
