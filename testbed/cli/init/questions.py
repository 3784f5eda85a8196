"""Asking for what the flags left open. A wrong answer is asked for again."""

from collections.abc import Callable
from dataclasses import replace

import typer

from ....power.errors import BadInput
from ....power.meter import keys_of
from ....power.meters import kinds
from ....power.sensors import find_meter, required_keys
from ...messages import say
from ...results.record import NO_METER
from .bench import Wishes, draft, flashable_boards
from .sensor import example, manual, usual_values
from .shapes import Shape

_PEERS = {
    Shape.pair: "The client board, as USER@ADDRESS",
    Shape.remote: "Your server's name or address",
}
_HOSTS = {
    Shape.pair: "The server board, as USER@ADDRESS",
    Shape.closed: "The device's name or address",
    Shape.microcontroller: "Its serial port, such as /dev/ttyACM0",
}


def ask(wishes: Wishes) -> Wishes:
    shape = wishes.shape or _shape()
    wishes = replace(wishes, shape=shape)
    if shape is Shape.microcontroller and not wishes.board:
        wishes = replace(wishes, board=_choose("Which board", flashable_boards()))
    # No answer could mend a wrong flag.
    draft(replace(wishes, host=wishes.host or "/") if shape is Shape.microcontroller else wishes)
    if not wishes.host:
        question = _HOSTS.get(shape, "The board, as USER@ADDRESS, or local")
        wishes = _until_valid(wishes, lambda known: replace(known, host=_text(question)))
    if shape in _PEERS and not wishes.peer:
        wishes = _until_valid(wishes, lambda known: replace(known, peer=_text(_PEERS[shape])))
    for role in shape.roles:
        wishes = _until_valid(wishes, lambda known, role=role: replace(known, meters=(*known.meters, _meter(role))))
    return wishes


def _until_valid(wishes: Wishes, answer: Callable[[Wishes], Wishes]) -> Wishes:
    while True:
        try:
            draft(more := answer(wishes))
        except BadInput as error:
            say(str(error))
        else:
            return more


def _shape() -> Shape:
    say("\n".join(f"  {each:16} {each.meaning}" for each in Shape))
    return Shape(_choose("What do you measure", list(Shape), Shape.client.value))


def _meter(role: str) -> str:
    say(f"Choose {NO_METER} for a meter that has its own software, and join its log afterwards.")
    if (kind := _choose(f"Which meter is on the {role}", [*kinds(), NO_METER])) == NO_METER:
        return kind
    meter_class = find_meter(kind, "meter")
    say(manual(meter_class))
    required, usual, keys = required_keys(meter_class), usual_values(meter_class), keys_of(meter_class)
    answers = {
        key: _text(f"{key}: {keys[key][1].wanted}", usual.get(key, None if key in required else ""))
        for key in dict.fromkeys([*required, *example(meter_class)])
    }
    return ",".join([kind, *(f"{key}={value}" for key, value in answers.items() if value)])


def _choose(question: str, choices: list[str], default: str | None = None) -> str:
    while (answer := _text(f"{question} ({', '.join(choices)})", default).lower()) not in choices:
        say("That is not one of the choices.")
    return answer


def _text(question: str, default: str | None = None) -> str:
    return typer.prompt(question, default, err=True).strip()
