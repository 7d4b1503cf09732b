// Traces that show the rules' conditions arising, so that their proofs are not empty. Every
// price is 20, at which a player can buy the whole shop and each discount gives another cost.
`include "game_top_rules.svh"

// Each trace ends as the winner buys, which shows the discount at the ports.
wire p1_buys = winner == 1 && purchase_success_p1 && !buy_valid_p2;
wire p2_buys = winner == 2 && purchase_success_p2 && !buy_valid_p1;

always @* begin
  GAME_DISCOUNT__P1_wins_in_6_moves_and_pays_80_percent:
    cover (count == 6 && p1_buys && \dut.shop_p1.cost == 16);
  GAME_DISCOUNT__P1_wins_in_9_moves_and_pays_90_percent:
    cover (count == 9 && p1_buys && \dut.shop_p1.cost == 18);
  GAME_DISCOUNT__P1_wins_in_10_moves_and_pays_95_percent:
    cover (count == 10 && p1_buys && \dut.shop_p1.cost == 19);
  GAME_DISCOUNT__P2_wins_in_6_moves_and_pays_80_percent:
    cover (count == 6 && p2_buys && \dut.shop_p2.cost == 16);
  GAME_DISCOUNT__P2_wins_in_7_moves_and_pays_90_percent:
    cover (count == 7 && p2_buys && \dut.shop_p2.cost == 18);
  GAME_DISCOUNT__P2_wins_in_10_moves_and_pays_95_percent:
    cover (count == 10 && p2_buys && \dut.shop_p2.cost == 19);
end
