"""The games' golden models, unmodified, traced and held to CPython."""

import copy

import pytest

from sparring_golden.belote import Round, RoundKind, Scorer, Team
from sparring_golden.fighter.game import Game, GameInputs, GameState, Phase, Slip
from sparring_golden.fighter.shop import Answer, Shop, ShopInputs
from sparring_sim.tracer import Monitor

from .against_cpython import (
    assert_agrees,
    assert_agrees_in_silence,
    ports,
    program_of,
    random_sequences,
)

pytestmark = pytest.mark.usefixtures("empty_cache")


class ShopModel:
    def __init__(self):
        self.shop = Shop()

    def _step(self, shop, i):
        prices = (i.price, 150, 50, i.price >> 3, 0)
        asked = {"action_number": i.code, "credit_in": i.credit, "discount_mult": i.multiplier}
        return shop.step(ShopInputs(buy_valid=bool(i.valid), prices=prices, **asked))

    def outputs(self, i):
        seen = self._step(copy.deepcopy(self.shop), i)
        return {"sold": seen.granted is not None, "credit": seen.credit_out, "stock": seen.stock[4]}

    def tick(self, i):
        self._step(self.shop, i)


def test_the_shop(capsys):
    inputs = ports(valid=1, code=3, credit=10, multiplier=7, price=10)
    outputs = ports(sold=1, credit=10, stock=3)
    assert_agrees_in_silence(program_of(ShopModel, inputs, outputs), capsys)


TEAMS = (None, Team.A, Team.B)


class BeloteModel:
    def __init__(self):
        self.scorer, self.refused = Scorer(), False

    def outputs(self, i):
        now = self.scorer.standing
        kind, winner = (*RoundKind, None).index(now.next_round), TEAMS.index(now.winner)
        shown = {"a": now.totals[0], "b": now.totals[1], "reserve": now.reserve}
        return shown | {"next": kind, "winner": winner, "refused": self.refused}

    def tick(self, i):
        if i.new:
            self.scorer = Scorer(i.target or 1000, (i.start, 0))
            return
        try:
            teams = TEAMS[i.belote], TEAMS[i.capot]
            points = (i.points, 162 - i.points)
            self.scorer.record(Round(TEAMS[1 + i.taker], points, *teams, (i.declared, 0)))
            self.refused = False
        except (ValueError, IndexError):
            self.refused = True


def test_the_belote_scorer(capsys):
    inputs = ports(new=1, target=12, start=12, taker=1, points=8, belote=2, capot=2, declared=10)
    outputs = ports(a=16, b=16, reserve=16, next=2, winner=2, refused=1)
    assert_agrees_in_silence(program_of(BeloteModel, inputs, outputs), capsys)


class Fighter:
    def __init__(self):
        self.state, self.slip = GameState(), None

    def _step(self, i):
        buying = {"buy_valid": (i.buy & 1, i.buy >> 1), "buy_code": (i.code1, i.code2)}
        playing = {"play_valid": i.play, "turn": i.turn, "play_action": i.move}
        prices = tuple(i[f"price{n}"] for n in range(5))
        inputs = GameInputs(start_round=i.start == 7, prices=prices, **buying, **playing)
        return Game(self.state).step(inputs)

    def outputs(self, i):
        first, second = self.state.players
        quote = self._step(i).quotes[0]
        return {
            "phase": self.state.phase,
            "credit": first.credit,
            "health": second.health,
            "distance": self.state.distance,
            "sold": quote is not None and quote.answer is Answer.SUCCESS,
            "slip": self.slip is Slip.NO_INVENTORY,
        }

    def tick(self, i):
        seen = self._step(i)
        self.state, self.slip = seen.state, seen.slip


class Starts:
    def __init__(self):
        self.count = 0

    def sample(self, before, i, after):
        started = (before.state.phase == Phase.SHOP) & (after.state.phase == Phase.PLAY)
        self.count = min(self.count + started, 2)
        return {"start": started, **({"second": True} if self.count == 2 else {})}


def test_the_fighter_with_a_monitor():
    inputs = ports(buy=2, code1=3, code2=3, start=3, play=1, turn=1, move=3)
    inputs += ports(**{f"price{n}": 10 for n in range(5)})
    outputs = ports(phase=1, credit=10, health=2, distance=3, sold=1, slip=1)
    program = program_of(Fighter, inputs, outputs, monitor=Monitor(Starts, ("start", "second")))
    circuit = assert_agrees(program, random_sequences(inputs, 48))
    assert circuit.size < 7_000, "each shop needs one multiplier and one divider, of 1,000 gates"
    assert {"model.state.players[1].credit", "monitor.count"} <= {r.name for r in circuit.registers}
