"""The comment above each exported module: what it does, and a table of its ports."""

import textwrap
from dataclasses import dataclass

from sparring_hdl.codes import Move
from sparring_hdl.verilog.expression import COLUMNS
from sparring_hdl.verilog.netlist import Netlist


@dataclass(frozen=True)
class _Header:
    summary: str
    ports: dict[str, str]


def write_header(netlist: Netlist) -> str:
    header = _HEADERS[netlist.name]
    rows = [("Port", "Direction", "Bits", "Meaning")]
    for name, bits in netlist.ports.items():
        direction = "in" if name in netlist.inputs else "out"
        rows.append((name, direction, str(len(bits)), header.ports[name]))
    width = max(len(row[0]) for row in rows)
    lines = [
        *textwrap.wrap(f"{netlist.name}: {header.summary}", COLUMNS - len("// ")),
        "",
        *(f"{name:{width}}  {way:9}  {bits:>4}  {meaning}" for name, way, bits, meaning in rows),
    ]
    return "".join(f"// {line}".rstrip() + "\n" for line in lines)


def _each(values: tuple[str, ...], ports: dict[str, str]) -> dict[str, str]:
    """The same ports for each player, seat or team. `{}` stands for which."""
    return {
        name.format(value): meaning.format(value.upper())
        for value in values
        for name, meaning in ports.items()
    }


_ASYNCHRONOUS = {"clk": "Rising edge", "rst": "Active high, asynchronous"}
_SYNCHRONOUS = {"clk": "Rising edge", "rst": "Active high, synchronous"}
_MOVES = "0 kick, 1 punch, 2 left, 3 right, 4 wait"
_TEAMS = "0 none, 1 A, 2 B"
_PRICES = {move.value: f"Full price of the move {move.name.lower()}" for move in Move}
_FLAGS = {
    "purchase_success": "The item is sold at the coming edge",
    "err_invalid_action": "Refused: the code is 5 to 7",
    "err_credit": "Refused: the cost is above the credit",
    "err_out_of_stock": "Refused: none is left",
}

_HEADERS = {
    "game_top": _Header(
        "a fighting game for two. In SHOP each player buys moves from a shop of their own. In PLAY "
        "they spend them until one is knocked out; that edge restores both players and opens the "
        "shops, where the winner has a discount. The eight purchase flags answer this cycle's "
        "inputs. Every other output is registered.",
        {
            **_ASYNCHRONOUS,
            "turn": "Whose move it is: 0 P1, 1 P2",
            "play_valid": "Play the move; ignored in SHOP",
            "play_action": _MOVES,
            "start_round": "Go from SHOP to PLAY",
            **{f"Price{item}": meaning for item, meaning in _PRICES.items()},
            "phase": "0 PLAY, 1 SHOP",
            "winner": "Of the last round, until the next: 0 none, 1 P1, 2 P2",
            **_each(
                ("p1", "p2"),
                {
                    "buy_valid_{}": "{} asks to buy; ignored in PLAY",
                    "buy_code_{}": "The move that {} asks for, coded as play_action",
                    "{}_health": "1 to 3",
                    "{}_credit": "500 after reset and after each round",
                    "{}_pos": "Steps from the centre, 0 to 2",
                    **{f"{flag}_{{}}": meaning for flag, meaning in _FLAGS.items()},
                },
            ),
            "err_no_inventory": "The last clock's move was not in hand",
            "err_wrong_distance": "The last clock's kick or punch missed",
        },
    ),
    "game_top_fighter": _Header(
        "one player's health, position and moves in hand. health and pos are registered; the "
        "other outputs answer this cycle's inputs.",
        {
            **_ASYNCHRONOUS,
            "forward": "The move that steps towards the centre",
            "backward": "The move that steps away from it",
            "bought": "Add bought_move to the hand",
            "bought_move": _MOVES,
            "plays": "Play move; never high with bought",
            "move": "Coded as bought_move",
            "distance": "Between the two players",
            "damage_taken": "From the other player's move",
            "round_over": "Restore health and position, and empty the hand",
            "health": "1 to 3",
            "pos": "Steps from the centre, 0 to 2",
            "spent": "The move is in hand, and is used up",
            "lacked": "The move is not in hand",
            "missed": "A kick or punch at the wrong distance",
            "damage_dealt": "1 for a kick at distance 1, 2 for a punch at distance 0",
            "knocked_out": "damage_taken leaves no health",
        },
    ),
    "game_top_till": _Header(
        "both players' credit, and their purchases priced with no multiplier. Only the winner has "
        "a discount, of 1, 2 or 4 twentieths, so the cost is the price less a rebate that is "
        "rounded up. Seat 0 is P1 and seat 1 is P2.",
        {
            **_ASYNCHRONOUS,
            **{f"prices_{item}": meaning for item, meaning in _PRICES.items()},
            "discount_mult": "The winner's percentage: 80, 90 or 95",
            "round_over": "Restore both credits to 500",
            **_each(
                ("0", "1"),
                {
                    "item_{}": "What seat {} asks for",
                    "discounted_{}": "Seat {} is the winner",
                    "sold_{}": "Charge seat {} at the coming edge",
                    "too_dear_{}": "Seat {} cannot pay for its item, in this cycle",
                    "credit_{}": "Of seat {}, registered",
                },
            ),
        },
    ),
    "shop": _Header(
        "sells five of each move. The cost is the price times discount_mult, divided by 100 and "
        "rounded down. While buy_valid is high exactly one of the four flags is, in the same "
        "cycle: the first refusal that applies, or else the sale. credit_out and grant_onehot are "
        "registered.",
        {
            **_ASYNCHRONOUS,
            "buy_valid": "Ask to buy",
            "action_number": f"The item: {_MOVES}",
            "credit_in": "What the buyer has",
            "discount_mult": "The percentage of the price to charge",
            **{f"Price{item}": meaning for item, meaning in _PRICES.items()},
            **_FLAGS,
            "credit_out": "credit_in, less the cost of a sale; 500 after reset",
            "grant_onehot": "The bit of the item sold, for one cycle",
        },
    ),
    "belote_scorer": _Header(
        "keeps the score of a game of belote, one round a clock, with the reserve, resolution "
        "rounds and tie-breaks. Outputs show a clock's effect right after its edge. Reset starts "
        "a game to 1000 from 0-0.",
        {
            **_SYNCHRONOUS,
            "new_game": "Take target and starts, clear the rest; wins over round_valid",
            "target": "0 means 1000",
            "round_valid": "Score the round",
            "taker": "0 A, 1 B",
            "points_a": "A's trick points; B has the rest of 162",
            "belote": f"Who held it: {_TEAMS}",
            "capot": f"Who won every trick: {_TEAMS}",
            **_each(
                ("a", "b"),
                {
                    "start_{}": "{}'s total before the first round",
                    "declarations_{}": "{}'s declaration points",
                    "total_{}": "{}'s total",
                    "counted_{}": "What the last accepted round added to {}'s total",
                },
            ),
            "reserve": "Points that wait for the winner of the next decided round",
            "next_round": "0 normal, 1 resolution, 2 tie-break, 3 over",
            "winner": f"Of the game: {_TEAMS}",
            "refused": "The last clock's round was impossible or after the end",
        },
    ),
    "side_pots": _Header(
        "settles one poker showdown at a time. Each stake level among the seats still in closes a "
        "pot, which the best ranks among those who paid it in full share. Odd chips go one each "
        "from seat 0, which is left of the button and lies in the lowest bits. Each pot takes 37 "
        "clocks.",
        {
            **_SYNCHRONOUS,
            "in_valid": "A showdown is offered",
            "in_ready": "It is taken at the coming edge; low until its payouts have left",
            "in_stakes": "6 x 16: what each seat put in, less what went back uncalled",
            "in_folded": "One bit a seat; an empty seat has folded, with a stake of 0",
            "in_ranks": "6 x 13: the higher wins",
            "out_valid": "out_payouts holds the answer, until it is taken",
            "out_ready": "Take it at the coming edge",
            "out_payouts": "6 x 19: what each seat takes from all the pots",
        },
    ),
}
