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

`ifdef SEARCH
  assign cost = price * percent / 17'd100;
`else
  // Arithmetic would keep the solver for minutes, so it is proven once, in shop_cost.svh. A shop
  // that works from the right price and percentage then has the right cost. Otherwise nothing is
  // known, and whatever depends on the cost goes unproven.
  (* anyseq *) wire [16:0] unknown;
  wire agrees = `COST_IS_EXACT && price == shop_price && percent == shop_percent;
  assign cost = agrees ? shop_cost : unknown;
`endif

  assign invalid = request && item > 4;
  assign too_dear = request && !invalid && credit < cost;
  assign sold_out = request && !invalid && !too_dear && stock[item] == 0;
  assign success = request && !invalid && !too_dear && !sold_out;

  always @(posedge clk, posedge rst)
    if (rst) stock <= {5{3'd5}};
    else for (int i = 0; i < 5; i++) if (sold && item == i) stock[i] <= stock[i] - 3'd1;
endmodule
