"""The watchers that a request can name."""

from .channel import Channel
from .recording.recorder import Recorder
from .watch import SnapshotWatcher, Watcher
from .wire import Message


def requested_watcher(request: Message, channel: Channel) -> Watcher:
    options = request.get("watch")
    if not options:
        return Watcher()
    return Recorder(channel, options) if options["mode"] == "record" else SnapshotWatcher(channel)
