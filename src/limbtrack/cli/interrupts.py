"""Ctrl-C within a second, whatever the program is doing."""

import os
import signal
import socket
import sys
import threading
import time

EXIT_CODE = 130
_GRACE_S = 0.5
_SHOW_CURSOR = "\x1b[?25h\n"


def exit_soon_after_interrupt() -> None:
    """Python raises KeyboardInterrupt only once a kernel, a compiler or a lock lets go.

    So a thread ends the process if it is still there after a moment's grace. That is safe, since
    the store and the exports change whole or not at all.
    """
    listener, writer = socket.socketpair()
    writer.setblocking(False)
    signal.set_wakeup_fd(writer.detach())

    def watch() -> None:
        while listener.recv(1)[0] != signal.SIGINT:
            pass
        time.sleep(_GRACE_S)
        if sys.stderr.isatty():
            os.write(2, _SHOW_CURSOR.encode())
        os._exit(EXIT_CODE)

    threading.Thread(target=watch, daemon=True).start()
