// The rules of `game_top`, for every input and every price, changing on any clock.
`include "game_top_invariants.svh"

localparam LEFT = 2, RIGHT = 3;

input [6:0] \dut.shop_p1.discount_mult , \dut.shop_p2.discount_mult ;
input [9:0] \dut.shop_p1.price , \dut.shop_p2.price ;
input [10:0] \dut.shop_p1.cost , \dut.shop_p2.cost ;

wire [2:1] spends, lacks, misses, falls;
wire [1:0] p1_deals, p2_deals;
wire round_over = |falls;
wire starts = shopping && start_round;

reg [3:0] count;
always @(posedge clk, posedge rst)
  if (rst) count <= 0;
  else if (starts) count <= 0;
  else if (|spends && count < 15) count <= count + 4'd1;

player_rules #(.SEAT(0), .FORWARD(RIGHT), .BACKWARD(LEFT)) p1 (
    .buy_valid(buy_valid_p1), .buy_code(buy_code_p1),
    .credit(p1_credit), .health(p1_health), .pos(p1_pos),
    .flags({err_invalid_action_p1, err_credit_p1, err_out_of_stock_p1, purchase_success_p1}),
    .hand(p1_hand), .stock(p1_stock),
    .shop_price(\dut.shop_p1.price ), .shop_percent(\dut.shop_p1.discount_mult ),
    .shop_cost(\dut.shop_p1.cost ),
    .damage_taken(p2_deals), .damage_dealt(p1_deals),
    .spends(spends[1]), .lacks(lacks[1]), .misses(misses[1]), .falls(falls[1]), .*
);
player_rules #(.SEAT(1), .FORWARD(LEFT), .BACKWARD(RIGHT)) p2 (
    .buy_valid(buy_valid_p2), .buy_code(buy_code_p2),
    .credit(p2_credit), .health(p2_health), .pos(p2_pos),
    .flags({err_invalid_action_p2, err_credit_p2, err_out_of_stock_p2, purchase_success_p2}),
    .hand(p2_hand), .stock(p2_stock),
    .shop_price(\dut.shop_p2.price ), .shop_percent(\dut.shop_p2.discount_mult ),
    .shop_cost(\dut.shop_p2.cost ),
    .damage_taken(p1_deals), .damage_dealt(p2_deals),
    .spends(spends[2]), .lacks(lacks[2]), .misses(misses[2]), .falls(falls[2]), .*
);

reg started, lacked, missed, was_shopping;
reg [2:1] fell;
reg [1:0] old_winner;
reg [3:0] old_moves_to_win;
always @(posedge clk) begin
  {started, lacked, missed, was_shopping} <= {starts, |lacks, |misses, shopping};
  {fell, old_winner, old_moves_to_win} <= {falls, winner, moves_to_win};
end

always @* begin
  GAME_RESET__reset_gives_SHOP_with_no_winner_and_no_play_flag:
    assert (stepped || shopping && winner == 0 && !err_no_inventory && !err_wrong_distance);
  GAME_START__start_round_in_SHOP_begins_PLAY_with_no_winner:
    assert (!(stepped && started) || phase == PLAY && winner == 0);
  GAME_WIN__a_finishing_blow_reaches_SHOP_at_its_edge_and_names_the_winner:
    assert (!(stepped && fell != 0) || shopping && winner == (fell[2] ? 1 : 2));
  GAME_STOCK__only_a_start_or_a_win_or_a_reset_changes_phase_or_winner:
    assert (!(stepped && !started && fell == 0)
            || shopping == was_shopping && winner == old_winner);
  GAME_PHASE__no_play_flag_answers_a_move_in_SHOP:
    assert (!(stepped && was_shopping) || !err_no_inventory && !err_wrong_distance);
  GAME_SPEND__err_no_inventory_follows_exactly_a_move_not_in_hand:
    assert (!stepped || err_no_inventory == lacked);
  GAME_HIT__err_wrong_distance_follows_exactly_a_blow_out_of_range:
    assert (!stepped || err_wrong_distance == missed);

  GAME_COUNT__inside__moves_to_win_counts_every_move_used_up: assert (moves_to_win == count);
  GAME_COUNT__inside__moves_to_win_holds_through_SHOP:
    assert (!(stepped && was_shopping && !started) || moves_to_win == old_moves_to_win);
  GAME_COUNT__inside__moves_to_win_never_wraps:
    assert (!(stepped && !started) || moves_to_win >= old_moves_to_win);
end
