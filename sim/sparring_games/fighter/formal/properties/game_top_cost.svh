// The arithmetic of each shop as `game_top` builds it, parameters and all. till.sv builds on it.

input [6:0] \dut.shop_p1.discount_mult , \dut.shop_p2.discount_mult ;
input [9:0] \dut.shop_p1.price , \dut.shop_p2.price ;
input [10:0] \dut.shop_p1.cost , \dut.shop_p2.cost ;

always @* begin
  GAME_BUY__inside__the_cost_is_exact_in_the_shop_of_P1:
    assert (\dut.shop_p1.cost == \dut.shop_p1.price * \dut.shop_p1.discount_mult / 17'd100);
  GAME_BUY__inside__the_cost_is_exact_in_the_shop_of_P2:
    assert (\dut.shop_p2.cost == \dut.shop_p2.price * \dut.shop_p2.discount_mult / 17'd100);
end
