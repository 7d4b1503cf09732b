"""cocotb tests that know the board shell by its pins only. test_shell.py runs them."""

import re

import cocotb
from cocotb.triggers import Timer, with_timeout
from cocotbext.uart import UartSink, UartSource

from sparring_golden.fighter import DEFAULT_PRICES, Answer, Game, GameInputs, Move, Phase, Slip

BAUD = 115_200
BUY_KEYS, MOVE_KEYS = "1234567890", "kplrw"
WORDS = "kick|punch|left|right|wait"
STUCK = "Nobody can finish this round. Press n for a new match."


class Rules:
    """The golden game, with the keys and the turns as docs/fpga.md gives them."""

    def __init__(self):
        self.game, self.turn = Game(), 0

    def press(self, key):
        """The first line of the reply."""
        in_shop = self.game.state.phase is Phase.SHOP
        if key == "n":
            self.game.reset()
            return "New match. Take all of your rival's health to win a round."
        if key in MOVE_KEYS:
            refusal = "Refused: the round has not started."
            return refusal if in_shop else self._move(Move(MOVE_KEYS.index(key)))
        if not in_shop:
            return "Refused: the round has started."
        if key in BUY_KEYS:
            return self._buy(*divmod(BUY_KEYS.index(key), len(Move)))
        self.game.step(GameInputs(start_round=True))
        self._give_turn(0)
        return "Fight!"

    def _give_turn(self, who):
        has_moves = [any(player.hand) for player in self.game.state.players]
        self.turn = 1 - who if has_moves[1 - who] and not has_moves[who] else who

    def _buy(self, who, code):
        seen = self.game.step(GameInputs(buy_valid=(who == 0, who == 1), buy_code=(code, code)))
        return {
            Answer.SUCCESS: "P{} buys {}.",
            Answer.NO_CREDIT: "Refused: P{} cannot afford {}.",
            Answer.OUT_OF_STOCK: "Refused: P{}'s shop has sold out of {}.",
        }[seen.quotes[who].answer].format(who + 1, Move(code).name.lower())

    def _move(self, move):
        who, word = self.turn, move.name.lower()
        seen = self.game.step(GameInputs(play_valid=True, turn=who, play_action=move))
        if seen.slip is Slip.NO_INVENTORY:
            return f"Refused: P{who + 1} holds no {word}."
        self._give_turn(1 - who)
        if seen.slip is Slip.WRONG_DISTANCE:
            return f"P{who + 1} plays {word} and misses: wrong distance."
        ending = "." if seen.state.winner is None else " and wins the round!"
        return f"P{who + 1} plays {word}{ending}"

    def shown(self):
        state = self.game.state
        in_shop = state.phase is Phase.SHOP
        return {
            "positions": [player.position for player in state.players],
            "distance": state.distance,
            "players": [[p.health, p.credit, *p.hand] for p in state.players],
            "shelves": [self._shelves(who) for who in (0, 1) if in_shop],
            "prompt": "SHOP" if in_shop else f"PLAY: P{self.turn + 1}",
        }

    def _shelves(self, who):
        state = self.game.state
        costs = [price * state.multiplier(who) // 100 for price in DEFAULT_PRICES]
        return list(zip(costs, state.players[who].stock, strict=True))

    def leds(self):
        state = self.game.state
        return (state.phase is Phase.PLAY) | (state.winner == 0) << 1 | (state.winner == 1) << 2


def parse(reply):
    left, right, distance = re.search(r"\[(.*)\|(.*)\]  distance (\d)", reply).groups()
    players = re.findall(r"^P\d (health .*)", reply, re.M)
    shelves = (re.findall(rf"\d:(?:{WORDS}) (\d+) x(\d)", line) for line in reply.splitlines())
    return {
        "positions": [left.split()[::-1].index("P1"), right.split().index("P2")],
        "distance": int(distance),
        "players": [[int(number) for number in re.findall(r"\d+", line)] for line in players],
        "shelves": [[(int(cost), int(n)) for cost, n in shelf] for shelf in shelves if shelf],
        "prompt": re.match(r"SHOP|PLAY: P\d", reply.splitlines()[-1])[0],
    }


class Terminal:
    def __init__(self, dut):
        self.dut, self.rules = dut, Rules()
        self.source, self.sink = UartSource(dut.rx, baud=BAUD), UartSink(dut.tx, baud=BAUD)
        dut.button.value, dut.reset.value = 0, 0

    @classmethod
    async def open(cls, dut):
        """From power-on to the end of the greeting."""
        terminal = cls(dut)
        await terminal.expect("n")
        return terminal

    async def reply(self):
        text = bytearray()
        while not text.endswith(b"> "):
            await with_timeout(self.sink.wait(), 50, "ms")
            text += self.sink.read_nowait(1)
        assert text.count(b"\n") == text.count(b"\r\n")
        assert max(map(len, text.splitlines())) < 80
        return text.decode("ascii").replace("\r", "").lstrip()

    async def expect(self, key):
        news = self.rules.press(key)
        reply = await self.reply()
        assert (reply.splitlines()[0], parse(reply)) == (news, self.rules.shown())
        return reply

    async def press(self, keys):
        """One at a time; gives the last reply."""
        for key in keys.replace(" ", ""):
            await self.source.write(key.encode())
            reply = await self.expect(key.lower())
            assert self.dut.leds.value == self.rules.leds()
        return reply

    async def expect_no_change(self, news):
        reply = await self.reply()
        assert news in reply
        assert parse(reply) == self.rules.shown()

    async def expect_silence(self, ms=2):
        await Timer(ms, "ms")
        assert self.sink.empty()

    async def hold_button(self, *milliseconds):
        """Down for the first time, up for the second, and so on; it ends up."""
        for index, duration in enumerate(milliseconds):
            self.dut.button.value = index % 2 == 0
            await Timer(duration, "ms")
        self.dut.button.value = 0


@cocotb.test()
async def whole_rounds(dut):
    terminal = await Terminal.open(dut)
    winners = []
    for keys in (
        "k 4422 2 88 S 1 k Rlrl pp",  # P1 in 6 moves; refusals; P2 runs out and is passed over
        "4455 88666 \r rlrl l",  # at P1's discount; too close for P2's kicks
    ):
        reply = await terminal.press(keys)
        winners.append(terminal.rules.game.state.winner)
    assert winners == [0, None]
    assert STUCK in reply


@cocotb.test()
async def wins_by_p2_until_the_shelves_are_bare(dut):
    terminal = await Terminal.open(dut)
    multipliers = []
    for keys in ("445 8877 s rlrlwpp", "44555 887700 s rlrlwwwwwpp"):
        reply = await terminal.press(keys)
        multipliers.append(terminal.rules.game.state.multiplier(1))
    assert multipliers == [90, 95]
    assert "The shelves are too empty for anybody to win." in reply  # one step each is left
    assert "sold out of wait" in await terminal.press("55")


@cocotb.test()
async def a_round_with_no_moves_is_stuck_until_a_new_match(dut):
    terminal = await Terminal.open(dut)
    assert STUCK in await terminal.press("s")
    assert "Press n" not in await terminal.press("N")


@cocotb.test()
async def keys_typed_ahead_are_all_played_in_order(dut):
    terminal = await Terminal.open(dut)
    await terminal.source.write(b"148\r\nrl")
    for key in "148srl":  # CR LF is one key
        await terminal.expect(key)
    await terminal.expect_silence()


@cocotb.test()
async def noise_changes_nothing(dut):
    terminal = await Terminal.open(dut)
    for junk in (b"\x00", b"\xb1", b"\x1b[3~", b"\x1bOP", b"\x1b[1"):
        await terminal.source.write(junk)
        await terminal.expect_no_change("Unknown key")
    for low_us in (2, 1000):  # a glitch, and a break
        dut.rx.value = 0
        await Timer(low_us, "us")
        dut.rx.value = 1
        await terminal.expect_silence()
    await terminal.press("1")
    await terminal.source.write(b"?")
    await terminal.expect_no_change("s or Enter starts")


@cocotb.test()
async def a_flood_is_reported_and_the_button_ends_it(dut):
    terminal = await Terminal.open(dut)
    await terminal.source.write(b"1" + b"x" * 200)
    await terminal.expect("1")
    await terminal.hold_button(1, 1, 2, 1, 15, 1, 1)
    await terminal.expect_no_change("some were dropped")
    await terminal.expect("n")
    await terminal.expect_silence(ms=15)


@cocotb.test()
async def a_bounce_is_no_press_but_any_reset_counts(dut):
    terminal = await Terminal.open(dut)
    await terminal.press("1")
    await terminal.hold_button(6, 1, 6)
    await terminal.expect_silence()
    dut.reset.value = 1
    await Timer(5, "ns")
    dut.reset.value = 0
    await terminal.expect("n")


@cocotb.test()
async def the_greeting_begins(dut):
    sink = Terminal(dut).sink
    await Timer(2, "ms")
    assert sink.read_nowait().startswith(b"\r\n\r\nNew match.")
