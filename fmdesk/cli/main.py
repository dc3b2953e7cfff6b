"""The entry point: how a command starts, is interrupted, and exits."""

import atexit
import contextlib
import gc
import signal
import sys

_SIGNALS = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]


def main() -> None:
    # At the usual threshold, collecting takes most of the time of decoding a large value.
    gc.set_threshold(500_000)
    with contextlib.ExitStack() as stack:
        for number in _SIGNALS:
            if (usual := signal.getsignal(number)) is not signal.SIG_IGN:
                # It leaves by an exception, so that a half-written file is removed on the way out.
                signal.signal(number, lambda caught, _: sys.exit(128 + caught))
                stack.callback(signal.signal, number, usual)
        atexit.register(gc.freeze)  # Python's last collections would only make leaving slow.
        sys.exit(_command())


def _command() -> int:
    """The imports are here, so that Ctrl+C during them is caught too."""
    import click

    from fmdesk.api.common import close_pools
    from fmdesk.api.keywords import BadKeyword
    from fmdesk.cli.commands import commands
    from fmdesk.cli.terminal import OutputLost, at_the_terminal, complain
    from fmdesk.model.errors import FmdeskError
    from fmdesk.storage.store import log_fault

    try:
        with at_the_terminal():
            return commands.main(prog_name="fmdesk", standalone_mode=False, windows_expand_args=False) or 0
    except click.Abort:
        return 128 + signal.SIGINT
    except click.ClickException as error:
        error.show()
    except OutputLost as error:
        complain(str(error))
        return error.exit_code
    except BadKeyword as error:
        complain(f"--{error.where.rstrip('_').replace('_', '-')}: {error.cause}")
    except FmdeskError as error:
        complain(str(error))
    except Exception as error:
        complain(log_fault(error))
        return 70
    finally:
        close_pools()
    return 2
