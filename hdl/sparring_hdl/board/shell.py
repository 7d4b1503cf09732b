"""The game with few enough pins for a board."""

from amaranth import Cat, Module, ResetInserter, Signal
from amaranth.build import Platform
from amaranth.lib import cdc, wiring  # type: ignore[attr-defined]
from amaranth.lib.wiring import In, Out

from sparring_hdl.board.button import Debouncer
from sparring_hdl.board.keys import Keyboard
from sparring_hdl.board.printer import Printer
from sparring_hdl.board.referee import Referee
from sparring_hdl.board.screen import reply
from sparring_hdl.board.uart import Receiver, Transmitter
from sparring_hdl.codes import Phase

BAUD = 115_200
DEBOUNCE_SECONDS = 0.01
KEY_PAUSE_SECONDS = 0.02


class Shell(wiring.Component):
    """Two people play over `rx` and `tx`; `button` starts a new match.

    Every input may change at any time. `reset` acts at the next edge, however short it is.
    `leds` are, from bit 0: a round is in play, P1 has won, P2 has won.
    """

    reset: Signal
    button: Signal
    rx: Signal
    tx: Signal
    leds: Signal

    def __init__(self, clock_hz: float) -> None:
        self._clock_hz = clock_hz
        super().__init__(
            {
                "reset": In(1),
                "button": In(1),
                "rx": In(1, init=1),
                "tx": Out(1, init=1),
                "leds": Out(3),
            }
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        reset = Signal()
        m.submodules.reset_synchroniser = cdc.AsyncFFSynchronizer(self.reset, reset)
        m.submodules.console = ResetInserter(reset)(self._console())
        return m

    def _console(self) -> Module:
        m = Module()

        keys_were_lost = Signal()
        m.submodules.debouncer = debouncer = Debouncer(self._clocks(DEBOUNCE_SECONDS))
        m.submodules.receiver = receiver = Receiver(self._clocks(1 / BAUD))
        m.submodules.keyboard = keyboard = Keyboard(self._clocks(KEY_PAUSE_SECONDS))
        m.submodules.referee = referee = Referee()
        m.submodules.printer = printer = Printer(reply(referee, keys_were_lost))
        m.submodules.transmitter = transmitter = Transmitter(self._clocks(1 / BAUD))

        m.d.comb += [
            debouncer.contact.eq(self.button),
            receiver.rx.eq(self.rx),
            keyboard.button.eq(debouncer.pressed),
            keyboard.byte.eq(receiver.byte),
            keyboard.valid.eq(receiver.valid),
            keyboard.take.eq(referee.ready),
            referee.key.eq(keyboard.key),
            referee.waiting.eq(keyboard.waiting),
            referee.told.eq(printer.done),
            printer.run.eq(referee.reporting),
            printer.ready.eq(transmitter.ready),
            transmitter.byte.eq(printer.byte),
            transmitter.valid.eq(printer.valid),
            self.tx.eq(transmitter.tx),
            self.leds.eq(Cat(referee.game.phase == Phase.PLAY, referee.game.winner)),
        ]
        with m.If(referee.ready):
            m.d.sync += keys_were_lost.eq(keyboard.overflowed)

        return m

    def _clocks(self, seconds: float) -> int:
        return round(self._clock_hz * seconds)
