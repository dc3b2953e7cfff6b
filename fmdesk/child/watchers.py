"""The watchers that a request can name."""

from .channel import Channel
from .watch import SnapshotWatcher, Watcher
from .wire import Message


def requested_watcher(request: Message, channel: Channel) -> Watcher:
    return SnapshotWatcher(channel) if request.get("watch") else Watcher()
