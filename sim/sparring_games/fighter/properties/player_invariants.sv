// What holds for one player in every state of `game_top`.
module player_invariants (
    input clk, shopping,
    input [1:0] health, pos,
    input [9:0] credit,
    input [4:0][2:0] hand, stock,
    input [2:0] distance,
    input [3:0] moves_to_win
);
  default clocking @(posedge clk); endclocking

  wire [4:0] stocked, paid_for;
  for (genvar i = 0; i < 5; i++) begin
    assign stocked[i] = stock[i] <= 5;
    assign paid_for[i] = hand[i] + stock[i] <= 5;
  end

  // Three steps bring the players within a kick, and a fourth within a punch.
  wire [3:0] fewest_moves = health == 3 ? 4 - distance : health == 2 ? 4 + (distance == 0) : 5;

  GAME_WIN__health_is_1_to_3: assert property (health != 0);
  GAME_WALK__position_is_0_to_2: assert property (pos <= 2);
  GAME_BUY__credit_never_exceeds_500: assert property (credit <= 500);
  GAME_WIN__in_SHOP_players_are_whole_and_in_their_corners:
    assert property (!shopping || health == 3 && pos == 2);
  GAME_STOCK__inside__stock_never_underflows: assert property (&stocked);
  GAME_BUY__inside__no_move_is_held_that_was_not_paid_for: assert property (&paid_for);
  GAME_COUNT__inside__no_fight_is_further_on_than_its_count_allows:
    assert property (moves_to_win >= fewest_moves);
endmodule
