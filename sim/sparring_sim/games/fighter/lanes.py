"""Carries the ports of `game_top` to and from the numpy golden model."""

from sparring_golden.fighter.lanes import GameClock, GameLanes, Inputs, Numbers
from sparring_sim.games.fighter.ports import GAME_TOP
from sparring_sim.games.shop.lanes import (
    PRICE_NAMES,
    columns,
    empty_block,
    fill,
    flag_ports,
    price_ports,
)
from sparring_sim.hardware import Block
from sparring_sim.ports import RESET, RESET_PULSE, Records

BUY_STROBES = ("buy_valid_p1", "buy_valid_p2")
BUY_CODES = ("buy_code_p1", "buy_code_p2")


def read_inputs(row: Records) -> Inputs:
    return Inputs(
        reset=row[RESET] != 0,
        pulse=row[RESET_PULSE] != 0,
        play=row["play_valid"] != 0,
        turn=row["turn"],
        move=row["play_action"],
        buy=columns(row, *BUY_STROBES) != 0,
        code=columns(row, *BUY_CODES),
        start=row["start_round"] != 0,
        prices=columns(row, *PRICE_NAMES),
    )


def record_inputs(block: Block, index: int, inputs: Inputs) -> None:
    ports = {
        RESET_PULSE: inputs.pulse,
        RESET: inputs.reset,
        "play_valid": inputs.play,
        "start_round": inputs.start,
        "turn": inputs.turn,
        "play_action": inputs.move,
        **_of_each_player("buy_valid_{}", inputs.buy),
        **_of_each_player("buy_code_{}", inputs.code),
        **price_ports(inputs.prices),
    }
    fill(block.inputs[index], ports)


def record_outputs(block: Block, index: int, clock: GameClock) -> None:
    for name, flag in flag_ports(clock.sale).items():
        fill(block.combinational[index], _of_each_player(name + "_{}", flag))
    ports = {
        "phase": clock.after.shopping,
        "winner": clock.after.winner,
        "err_no_inventory": clock.blow.lacking,
        "err_wrong_distance": clock.blow.missed,
        **_of_each_player("{}_health", clock.after.health),
        **_of_each_player("{}_credit", clock.after.credit),
        **_of_each_player("{}_pos", clock.after.position),
    }
    fill(block.registered[index], ports)


def predict(inputs: Records) -> Block:
    block = empty_block(GAME_TOP, inputs.shape, inputs)
    game = GameLanes(inputs.shape[1])
    for index, row in enumerate(inputs):
        record_outputs(block, index, game.step(read_inputs(row)))
    return block


def _of_each_player(port: str, values: Numbers) -> dict[str, Numbers]:
    return {port.format("p1"): values[0], port.format("p2"): values[1]}
