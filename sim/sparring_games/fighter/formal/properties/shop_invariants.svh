// What holds in every state of `shop`. These are inductive by themselves.

// An input named dut.NAME is joined to that signal inside the design.
input [2:0] \dut.stock_kick , \dut.stock_punch , \dut.stock_left ,
    \dut.stock_right , \dut.stock_wait ;
wire [4:0][2:0] stock = {
  \dut.stock_wait , \dut.stock_right , \dut.stock_left , \dut.stock_punch , \dut.stock_kick
};

always @*
  SHOP_SALE__inside__stock_never_underflows:
    assert (stock[0] <= 5 && stock[1] <= 5 && stock[2] <= 5 && stock[3] <= 5 && stock[4] <= 5);
