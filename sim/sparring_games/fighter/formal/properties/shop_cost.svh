// The arithmetic of `shop`, for all 1024 x 128 inputs. till.sv builds on it.

input [9:0] \dut.price ;
input [10:0] \dut.cost ;

always @*
  SHOP_COST__inside__the_cost_is_exact_for_every_price_and_multiplier:
    assert (\dut.cost == \dut.price * discount_mult / 17'd100);
