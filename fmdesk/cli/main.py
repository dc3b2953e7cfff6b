"""The entry point: how a command starts, is interrupted, and exits."""

import contextlib
import gc
import signal
import sys

_INTERRUPTED = 128 + signal.SIGINT


def main() -> None:
    # At the usual threshold, collecting takes most of the time of decoding a large value.
    gc.set_threshold(100_000)
    with contextlib.ExitStack() as stack:
        for number in (getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)):
            if signal.getsignal(number) is signal.SIG_DFL:
                # An exception, unlike the default, lets a half-written file be removed on the way out.
                signal.signal(number, lambda caught, _: sys.exit(128 + caught))
                stack.callback(signal.signal, number, signal.SIG_DFL)
        try:
            code = _command()
        except KeyboardInterrupt:
            code = _INTERRUPTED
    sys.exit(code)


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
        return _INTERRUPTED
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
