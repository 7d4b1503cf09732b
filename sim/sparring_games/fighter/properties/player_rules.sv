// The rules of `game_top` as they bear on one player.
module player_rules #(
    parameter [0:0] SEAT = 0,
    parameter [2:0] FORWARD = 0, BACKWARD = 0
) (
    // The design's ports
    input clk, rst, turn, play_valid, buy_valid,
    input [2:0] play_action, buy_code,
    input [9:0] Price0, Price1, Price2, Price3, Price4, credit,
    input [1:0] health, pos, winner,
    input [3:0] flags,  // invalid action, credit, out of stock, success
    // Signals inside the design
    input [4:0][2:0] hand, stock,
    input [9:0] shop_price,
    input [6:0] shop_percent,
    input [10:0] shop_cost,
    // The round, as the rules have it
    input stepped, shopping, round_over,
    input [2:0] distance,
    input [3:0] count,
    input [1:0] damage_taken,
    output spends, lacks, misses, falls,
    output [1:0] damage_dealt
);
  default clocking @(posedge clk); endclocking

  localparam KICK = 0, PUNCH = 1;

  wire has_won = winner == SEAT + 1;
  wire [6:0] percent = !has_won ? 100 : count <= 6 ? 80 : count <= 9 ? 90 : 95;
  wire buys = flags[0];

  wire [16:0] cost;
  wire invalid, too_dear, sold_out, success;
  wire [4:0][2:0] unsold;
  till till (.request(buy_valid && shopping), .item(buy_code), .sold(buys), .stock(unsold), .*);

  reg [4:0][2:0] unspent;
  wire moves = play_valid && !shopping && turn == SEAT && play_action <= 4;
  assign spends = moves && unspent[play_action] != 0;
  assign lacks = moves && unspent[play_action] == 0;

  wire kicks = spends && play_action == KICK, punches = spends && play_action == PUNCH;
  assign damage_dealt = kicks && distance == 1 ? 1 : punches && distance == 0 ? 2 : 0;
  assign misses = (kicks || punches) && damage_dealt == 0;
  assign falls = damage_taken != 0 && health <= damage_taken;

  wire [1:0] step_to = spends && play_action == FORWARD && pos > 0 ? pos - 1
                     : spends && play_action == BACKWARD && pos < 2 ? pos + 1 : pos;

  always @(posedge clk, posedge rst)
    if (rst) unspent <= 0;
    else
      for (int i = 0; i < 5; i++)
        if (round_over) unspent[i] <= 0;
        else if (buys && buy_code == i) unspent[i] <= unspent[i] + 3'd1;
        else if (spends && play_action == i) unspent[i] <= unspent[i] - 3'd1;

  GAME_BUY__exactly_one_flag_answers_a_request_in_SHOP:
    assert property (!(buy_valid && shopping) || $onehot(flags));
  GAME_PHASE__no_shop_flag_rises_in_PLAY: assert property (shopping || flags == 0);
  GAME_BUY__the_flag_is_the_first_that_applies_in_a_shop_of_their_own:
    assert property (flags == {invalid, too_dear, sold_out, success});
  GAME_SPEND__inside__the_hand_is_what_was_bought_and_not_used_up:
    assert property (hand == unspent);
  GAME_STOCK__inside__only_a_sale_lowers_stock_and_only_reset_refills_it:
    assert property (stock == unsold);
  GAME_DISCOUNT__inside__only_the_winner_is_discounted_and_by_the_right_band:
    assert property (shop_percent == percent);
  GAME_RESET__reset_gives_health_3_and_credit_500_and_position_2:
    assert property (stepped || health == 3 && credit == 500 && pos == 2);
  GAME_RESET__inside__reset_empties_the_hands_and_fills_the_shops:
    assert property (stepped || hand == 0 && stock == {5{3'd5}});

  reg ended, bought, was_my_turn;
  reg [1:0] old_health, old_pos, old_damage, old_step_to;
  reg [9:0] old_credit;
  reg [16:0] old_cost;
  always @(posedge clk) begin
    {ended, bought, was_my_turn} <= {round_over, buys, turn == SEAT};
    {old_health, old_pos, old_damage, old_step_to} <= {health, pos, damage_taken, step_to};
    {old_credit, old_cost} <= {credit, cost};
  end

  wire goes_on = stepped && !ended;
  GAME_BUY__a_purchase_is_charged_exactly_its_cost_at_its_edge:
    assert property (!(stepped && bought) || credit == old_credit - old_cost);
  GAME_BUY__credit_changes_only_by_a_purchase_or_a_win_or_a_reset:
    assert property (!(goes_on && !bought) || credit == old_credit);
  GAME_TURN__only_the_mover_walks_and_only_the_other_is_hurt:
    assert property (!goes_on || (was_my_turn ? health == old_health : pos == old_pos));
  GAME_WALK__a_step_moves_one_place_and_stops_at_the_ends:
    assert property (!goes_on || pos == old_step_to);
  GAME_HIT__health_falls_only_by_1_for_a_kick_or_2_for_a_punch_in_range:
    assert property (!goes_on || health == old_health - old_damage);
  GAME_WIN__a_win_restores_health_and_credit_and_position_at_its_edge:
    assert property (!(stepped && ended) || health == 3 && credit == 500 && pos == 2);
  GAME_WIN__inside__a_win_empties_the_hands_at_its_edge:
    assert property (!(stepped && ended) || hand == 0);
endmodule
