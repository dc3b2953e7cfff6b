"""The watchers that a request can name."""

from .channel import Channel
from .wire import Message
from .watch import SnapshotWatcher, Watcher


def requested_watcher(request: Message, channel: Channel) -> Watcher:
    return SnapshotWatcher(channel) if request.get("watch") else Watcher()
