// Traces that show the rules' conditions arising, so that their proofs are not empty.

// Each trace ends as the winner buys, which shows the discount at the ports.
wire [4:0] moves = clock - `SHOPPING_CLOCKS - 1;
wire p1_buys = winner == 1 && count == moves && purchase_success_p1 && !buy_valid_p2;
wire p2_buys = winner == 2 && count == moves && purchase_success_p2 && !buy_valid_p1;

always @* begin
  GAME_DISCOUNT__P1_wins_in_6_moves_and_pays_80_percent:
    cover (moves == 6 && p1_buys && \dut.shop_p1.cost == 16);
  GAME_DISCOUNT__P1_wins_in_9_moves_and_pays_90_percent:
    cover (moves == 9 && p1_buys && \dut.shop_p1.cost == 18);
  GAME_DISCOUNT__P1_wins_in_10_moves_and_pays_95_percent:
    cover (moves == 10 && p1_buys && \dut.shop_p1.cost == 19);
  GAME_DISCOUNT__P2_wins_in_6_moves_and_pays_80_percent:
    cover (moves == 6 && p2_buys && \dut.shop_p2.cost == 16);
  GAME_DISCOUNT__P2_wins_in_7_moves_and_pays_90_percent:
    cover (moves == 7 && p2_buys && \dut.shop_p2.cost == 18);
  GAME_DISCOUNT__P2_wins_in_10_moves_and_pays_95_percent:
    cover (moves == 10 && p2_buys && \dut.shop_p2.cost == 19);
end
