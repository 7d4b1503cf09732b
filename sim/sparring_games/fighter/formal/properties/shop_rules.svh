// The rules of `shop`, for every price, multiplier and credit.
`include "shop_invariants.svh"

input [9:0] \dut.price ;
input [10:0] \dut.cost ;

wire [16:0] cost;
wire invalid, too_dear, sold_out, success;
wire [4:0][2:0] unsold;
till till (
    .request(buy_valid), .item(action_number), .credit(credit_in), .percent(discount_mult),
    .sold(purchase_success), .stock(unsold),
    .shop_price(\dut.price ), .shop_percent(discount_mult), .shop_cost(\dut.cost ), .*
);

wire [3:0] flags = {err_invalid_action, err_credit, err_out_of_stock, purchase_success};

always @* begin
  SHOP_FLAGS__exactly_one_flag_answers_a_request: assert (!buy_valid || $onehot(flags));
  SHOP_FLAGS__no_flag_without_a_request: assert (buy_valid || flags == 0);
  SHOP_FLAGS__the_flag_is_the_first_that_applies:
    assert (flags == {invalid, too_dear, sold_out, success});
  SHOP_COST__a_cost_above_1023_never_wraps: assert (cost <= 1023 || !purchase_success);
  SHOP_SALE__inside__stock_is_five_less_the_sales: assert (stock == unsold);
  SHOP_RESET__reset_gives_credit_500_and_no_grant_at_once:
    assert (!rst || credit_out == 500 && grant_onehot == 0);
  SHOP_RESET__inside__reset_fills_the_shelves_at_once: assert (!rst || stock == {5{3'd5}});
end

reg sold;
reg [2:0] sold_item;
reg [9:0] old_credit;
reg [16:0] old_cost;
always @(posedge clk)
  {sold, sold_item, old_credit, old_cost} <= {purchase_success, action_number, credit_in, cost};

always @* begin
  SHOP_COST__a_sale_takes_exactly_the_cost:
    assert (!(stepped && sold) || credit_out == old_credit - old_cost);
  SHOP_SALE__credit_passes_through_without_a_sale:
    assert (!(stepped && !sold) || credit_out == old_credit);
  SHOP_SALE__the_item_sold_is_granted_for_one_cycle:
    assert (!stepped || grant_onehot == {4'd0, sold} << sold_item);
  SHOP_RESET__the_reset_state_outlasts_rst:
    assert (stepped || credit_out == 500 && grant_onehot == 0);
end
