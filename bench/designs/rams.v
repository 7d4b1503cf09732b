// A simple dual-port RAM of 32-bit words.
module ram #(parameter WORDS = 16384) (
    input clk, we, input [$clog2(WORDS)-1:0] waddr, raddr, input [31:0] d, output reg [31:0] q);
  reg [31:0] words[0:WORDS-1];
  always @(posedge clk) begin
    if (we) words[waddr] <= d;
    q <= words[raddr];
  end
endmodule
