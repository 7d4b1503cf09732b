// What holds in every state of `game_top`. These are inductive by themselves.

localparam PLAY = 1'b0, SHOP = 1'b1;

// An input named dut.NAME is joined to that signal inside the design.
input [3:0] \dut.moves_to_win ;
input [2:0]
    \dut.p1.hand_wait , \dut.p1.hand_right , \dut.p1.hand_left , \dut.p1.hand_punch ,
    \dut.p1.hand_kick ,
    \dut.p2.hand_wait , \dut.p2.hand_right , \dut.p2.hand_left , \dut.p2.hand_punch ,
    \dut.p2.hand_kick ,
    \dut.shop_p1.stock_wait , \dut.shop_p1.stock_right , \dut.shop_p1.stock_left ,
    \dut.shop_p1.stock_punch , \dut.shop_p1.stock_kick ,
    \dut.shop_p2.stock_wait , \dut.shop_p2.stock_right , \dut.shop_p2.stock_left ,
    \dut.shop_p2.stock_punch , \dut.shop_p2.stock_kick ;

wire [3:0] moves_to_win = \dut.moves_to_win ;
wire [14:0] p1_hand = {
  \dut.p1.hand_wait , \dut.p1.hand_right , \dut.p1.hand_left , \dut.p1.hand_punch ,
  \dut.p1.hand_kick
};
wire [14:0] p2_hand = {
  \dut.p2.hand_wait , \dut.p2.hand_right , \dut.p2.hand_left , \dut.p2.hand_punch ,
  \dut.p2.hand_kick
};
wire [14:0] p1_stock = {
  \dut.shop_p1.stock_wait , \dut.shop_p1.stock_right , \dut.shop_p1.stock_left ,
  \dut.shop_p1.stock_punch , \dut.shop_p1.stock_kick
};
wire [14:0] p2_stock = {
  \dut.shop_p2.stock_wait , \dut.shop_p2.stock_right , \dut.shop_p2.stock_left ,
  \dut.shop_p2.stock_punch , \dut.shop_p2.stock_kick
};

wire shopping = phase == SHOP;
wire [2:0] distance = p1_pos + p2_pos;

player_invariants p1_state (
    .health(p1_health), .pos(p1_pos), .credit(p1_credit), .hand(p1_hand), .stock(p1_stock), .*
);
player_invariants p2_state (
    .health(p2_health), .pos(p2_pos), .credit(p2_credit), .hand(p2_hand), .stock(p2_stock), .*
);

always @* begin
  GAME_START__PLAY_implies_winner_0: assert (shopping || winner == 0);
  GAME_WIN__winner_is_0_to_2: assert (winner <= 2);
  GAME_COUNT__inside__a_win_takes_6_moves_or_more: assert (winner == 0 || moves_to_win >= 6);
  GAME_COUNT__inside__the_count_is_0_in_the_first_SHOP:
    assert (!shopping || winner != 0 || moves_to_win == 0);
end
