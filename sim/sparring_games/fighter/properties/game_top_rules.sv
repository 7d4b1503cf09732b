// The rules of `game_top`. They need player_invariants.sv, player_rules.sv and till.sv.
module game_top_rules (
    // The design's ports
    input clk, rst, turn, play_valid, buy_valid_p1, buy_valid_p2, start_round, phase,
    input [2:0] play_action, buy_code_p1, buy_code_p2,
    input [9:0] Price0, Price1, Price2, Price3, Price4, p1_credit, p2_credit,
    input [1:0] p1_health, p2_health, p1_pos, p2_pos, winner,
    input err_invalid_action_p1, err_credit_p1, err_out_of_stock_p1, purchase_success_p1,
    input err_invalid_action_p2, err_credit_p2, err_out_of_stock_p2, purchase_success_p2,
    input err_no_inventory, err_wrong_distance,
    // Signals inside the design
    input [3:0] moves_to_win,
    input [14:0] p1_hand, p2_hand, p1_stock, p2_stock,
    input [6:0] p1_percent, p2_percent,
    input [9:0] p1_price, p2_price,
    input [10:0] p1_cost, p2_cost
);
  default clocking @(posedge clk); endclocking

  // High when the registers hold what the last edge gave them, and low when reset did.
  reg stepped;
  always @(posedge clk, posedge rst) if (rst) stepped <= 0; else stepped <= 1;

  // What holds in every state of `game_top`. These are inductive by themselves.

  localparam PLAY = 1'b0, SHOP = 1'b1;

  wire shopping = phase == SHOP;
  wire [2:0] distance = p1_pos + p2_pos;

  player_invariants p1_state (
      .health(p1_health), .pos(p1_pos), .credit(p1_credit), .hand(p1_hand), .stock(p1_stock), .*
  );
  player_invariants p2_state (
      .health(p2_health), .pos(p2_pos), .credit(p2_credit), .hand(p2_hand), .stock(p2_stock), .*
  );

  GAME_START__PLAY_implies_winner_0: assert property (shopping || winner == 0);
  GAME_WIN__winner_is_0_to_2: assert property (winner <= 2);
  GAME_COUNT__inside__a_win_takes_6_moves_or_more:
    assert property (winner == 0 || moves_to_win >= 6);
  GAME_COUNT__inside__the_count_is_0_in_the_first_SHOP:
    assert property (!shopping || winner != 0 || moves_to_win == 0);

  // The arithmetic of each shop as `game_top` builds it, parameters and all. `till` builds on it.

  GAME_BUY__inside__the_cost_is_exact_in_the_shop_of_P1:
    assert property (p1_cost == p1_price * p1_percent / 17'd100);
  GAME_BUY__inside__the_cost_is_exact_in_the_shop_of_P2:
    assert property (p2_cost == p2_price * p2_percent / 17'd100);

  // The rules of `game_top`, for every input and every price, changing on any clock.

  localparam LEFT = 2, RIGHT = 3;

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
      .shop_price(p1_price), .shop_percent(p1_percent),
      .shop_cost(p1_cost),
      .damage_taken(p2_deals), .damage_dealt(p1_deals),
      .spends(spends[1]), .lacks(lacks[1]), .misses(misses[1]), .falls(falls[1]), .*
  );
  player_rules #(.SEAT(1), .FORWARD(LEFT), .BACKWARD(RIGHT)) p2 (
      .buy_valid(buy_valid_p2), .buy_code(buy_code_p2),
      .credit(p2_credit), .health(p2_health), .pos(p2_pos),
      .flags({err_invalid_action_p2, err_credit_p2, err_out_of_stock_p2, purchase_success_p2}),
      .hand(p2_hand), .stock(p2_stock),
      .shop_price(p2_price), .shop_percent(p2_percent),
      .shop_cost(p2_cost),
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

  GAME_RESET__reset_gives_SHOP_with_no_winner_and_no_play_flag:
    assert property (!stepped |-> shopping && winner == 0
                     && !err_no_inventory && !err_wrong_distance);
  GAME_START__start_round_in_SHOP_begins_PLAY_with_no_winner:
    assert property (!(stepped && started) || phase == PLAY && winner == 0);
  GAME_WIN__a_finishing_blow_reaches_SHOP_at_its_edge_and_names_the_winner:
    assert property (!(stepped && fell != 0) || shopping && winner == (fell[2] ? 1 : 2));
  GAME_STOCK__only_a_start_or_a_win_or_a_reset_changes_phase_or_winner:
    assert property (!(stepped && !started && fell == 0)
                     || shopping == was_shopping && winner == old_winner);
  GAME_PHASE__no_play_flag_answers_a_move_in_SHOP:
    assert property (!(stepped && was_shopping) || !err_no_inventory && !err_wrong_distance);
  GAME_SPEND__err_no_inventory_follows_exactly_a_move_not_in_hand:
    assert property (!stepped || err_no_inventory == lacked);
  GAME_HIT__err_wrong_distance_follows_exactly_a_blow_out_of_range:
    assert property (!stepped || err_wrong_distance == missed);

  GAME_COUNT__inside__moves_to_win_counts_every_move_used_up:
    assert property (moves_to_win == count);
  GAME_COUNT__inside__moves_to_win_holds_through_SHOP:
    assert property (!(stepped && was_shopping && !started) || moves_to_win == old_moves_to_win);
  GAME_COUNT__inside__moves_to_win_never_wraps:
    assert property (!(stepped && !started) || moves_to_win >= old_moves_to_win);

  // Traces that show the rules' conditions arising, so that their proofs are not empty.

  // Each trace ends as the winner buys, which shows the discount at the ports.
  wire p1_buys = winner == 1 && purchase_success_p1 && !buy_valid_p2 && p1_cost < p1_price;
  wire p2_buys = winner == 2 && purchase_success_p2 && !buy_valid_p1 && p2_cost < p2_price;

  GAME_DISCOUNT__P1_wins_in_6_moves_and_pays_80_percent:
    cover property (count == 6 && p1_buys && p1_percent == 80);
  GAME_DISCOUNT__P1_wins_in_9_moves_and_pays_90_percent:
    cover property (count == 9 && p1_buys && p1_percent == 90);
  GAME_DISCOUNT__P1_wins_in_10_moves_and_pays_95_percent:
    cover property (count == 10 && p1_buys && p1_percent == 95);
  GAME_DISCOUNT__P2_wins_in_6_moves_and_pays_80_percent:
    cover property (count == 6 && p2_buys && p2_percent == 80);
  GAME_DISCOUNT__P2_wins_in_7_moves_and_pays_90_percent:
    cover property (count == 7 && p2_buys && p2_percent == 90);
  GAME_DISCOUNT__P2_wins_in_10_moves_and_pays_95_percent:
    cover property (count == 10 && p2_buys && p2_percent == 95);
endmodule

bind game_top game_top_rules rules (
    .p1_hand({p1.hand_wait, p1.hand_right, p1.hand_left,
          p1.hand_punch, p1.hand_kick}),
    .p1_stock({shop_p1.stock_wait, shop_p1.stock_right, shop_p1.stock_left,
          shop_p1.stock_punch, shop_p1.stock_kick}),
    .p1_percent(shop_p1.discount_mult), .p1_price(shop_p1.price), .p1_cost(shop_p1.cost),
    .p2_hand({p2.hand_wait, p2.hand_right, p2.hand_left,
          p2.hand_punch, p2.hand_kick}),
    .p2_stock({shop_p2.stock_wait, shop_p2.stock_right, shop_p2.stock_left,
          shop_p2.stock_punch, shop_p2.stock_kick}),
    .p2_percent(shop_p2.discount_mult), .p2_price(shop_p2.price), .p2_cost(shop_p2.cost),
    .*
);
