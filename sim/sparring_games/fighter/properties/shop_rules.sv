// The rules of `shop`. They need till.sv.
module shop_rules (
    // The design's ports
    input clk, rst, buy_valid,
    input [2:0] action_number,
    input [9:0] credit_in, credit_out, Price0, Price1, Price2, Price3, Price4,
    input [6:0] discount_mult,
    input err_invalid_action, err_credit, err_out_of_stock, purchase_success,
    input [4:0] grant_onehot,
    // Signals inside the design
    input [4:0][2:0] stock,
    input [9:0] shop_price,
    input [10:0] shop_cost
);
  default clocking @(posedge clk); endclocking

  // High when the registers hold what the last edge gave them, and low when reset did.
  reg stepped;
  always @(posedge clk, posedge rst) if (rst) stepped <= 0; else stepped <= 1;

  // What holds in every state of `shop`. These are inductive by themselves.

  SHOP_SALE__inside__stock_never_underflows:
    assert property (stock[0] <= 5 && stock[1] <= 5 && stock[2] <= 5
                     && stock[3] <= 5 && stock[4] <= 5);

  // The arithmetic of `shop`, for all 1024 x 128 inputs. `till` builds on it.

  SHOP_COST__inside__the_cost_is_exact_for_every_price_and_multiplier:
    assert property (shop_cost == shop_price * discount_mult / 17'd100);

  // The rules of `shop`, for every price, multiplier and credit.

  wire [16:0] cost;
  wire invalid, too_dear, sold_out, success;
  wire [4:0][2:0] unsold;
  till till (
      .request(buy_valid), .item(action_number), .credit(credit_in), .percent(discount_mult),
      .sold(purchase_success), .stock(unsold),
      .shop_price(shop_price), .shop_percent(discount_mult), .shop_cost(shop_cost), .*
  );

  wire [3:0] flags = {err_invalid_action, err_credit, err_out_of_stock, purchase_success};

  SHOP_FLAGS__exactly_one_flag_answers_a_request: assert property (!buy_valid || $onehot(flags));
  SHOP_FLAGS__no_flag_without_a_request: assert property (buy_valid || flags == 0);
  SHOP_FLAGS__the_flag_is_the_first_that_applies:
    assert property (flags == {invalid, too_dear, sold_out, success});
  SHOP_COST__a_cost_above_1023_never_wraps: assert property (cost <= 1023 || !purchase_success);
  SHOP_SALE__inside__stock_is_five_less_the_sales: assert property (stock == unsold);
  SHOP_RESET__reset_gives_credit_500_and_no_grant_at_once:
    assert property (!rst || credit_out == 500 && grant_onehot == 0);
  SHOP_RESET__inside__reset_fills_the_shelves_at_once: assert property (!rst || stock == {5{3'd5}});

  reg sold;
  reg [2:0] sold_item;
  reg [9:0] old_credit;
  reg [16:0] old_cost;
  always @(posedge clk)
    {sold, sold_item, old_credit, old_cost} <= {purchase_success, action_number, credit_in, cost};

  SHOP_COST__a_sale_takes_exactly_the_cost:
    assert property (!(stepped && sold) || credit_out == old_credit - old_cost);
  SHOP_SALE__credit_passes_through_without_a_sale:
    assert property (!(stepped && !sold) || credit_out == old_credit);
  SHOP_SALE__the_item_sold_is_granted_for_one_cycle:
    assert property (!stepped || grant_onehot == {4'd0, sold} << sold_item);
  SHOP_RESET__the_reset_state_outlasts_rst:
    assert property (stepped || credit_out == 500 && grant_onehot == 0);
endmodule

bind shop shop_rules rules (
    .stock({stock_wait, stock_right, stock_left, stock_punch, stock_kick}),
    .shop_price(price), .shop_cost(cost), .*
);
