"""What the delivery loop needs of a protocol."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from typing import Protocol

from drcore.errors import JobError
from drcore.store.messages import Delivery, Message, Receipt

Send = Callable[[Message, Sequence[Delivery], Callable[[], bool]], Receipt | None]
"""It calls its third argument just before the point of no return, and gives up on False."""


class ChannelFault(JobError):
    """No message can go for now, whatever it holds."""


class Channel(Protocol):
    name: str
    subject: str
    """What its alarm is about."""

    def session(self) -> AbstractContextManager[Send]:
        """It is used for a limited number of messages, and until one is not sent."""
