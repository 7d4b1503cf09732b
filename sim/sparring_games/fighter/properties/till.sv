// What a shop owes a request, worked out from its ports alone, and the stock that it has left.
module till (
    input clk, rst, request,
    input [2:0] item,
    input [9:0] credit,
    input [6:0] percent,
    input [9:0] Price0, Price1, Price2, Price3, Price4,
    input sold,
    // Signals inside the shop
    input [9:0] shop_price,
    input [6:0] shop_percent,
    input [10:0] shop_cost,
    output [16:0] cost,
    output invalid, too_dear, sold_out, success,
    output reg [4:0][2:0] stock
);
  wire [9:0] price = item == 0 ? Price0 : item == 1 ? Price1 : item == 2 ? Price2
                   : item == 3 ? Price3 : item == 4 ? Price4 : 10'd0;

  // Arithmetic would keep the solver for minutes, so it has an assertion of its own, about the
  // very shop that this till watches. If that holds, and the shop works from the right price
  // and percentage, its cost is the same number and stands in for it.
  wire [16:0] exact = price * percent / 17'd100;
  wire agrees = item > 4 || `COST_IS_EXACT && price == shop_price && percent == shop_percent;
  assign cost = !agrees ? exact : item > 4 ? 17'd0 : shop_cost;

  assign invalid = request && item > 4;
  assign too_dear = request && !invalid && credit < cost;
  assign sold_out = request && !invalid && !too_dear && stock[item] == 0;
  assign success = request && !invalid && !too_dear && !sold_out;

  always @(posedge clk, posedge rst)
    if (rst) stock <= {5{3'd5}};
    else for (int i = 0; i < 5; i++) if (sold && item == i) stock[i] <= stock[i] - 3'd1;
endmodule
