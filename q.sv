module t(input clk, rst, input [3:0] a, b, output reg [3:0] y);
always @* y = a == 5 ? 4'bzz00 : a;
endmodule
