// A round-robin arbiter: continuous assignments, a generate loop and a casez.
module arbiter (
    input clk, input rst, input [3:0] request, input lock,
    output reg [3:0] grant, output reg [1:0] index, output idle
);
  reg [3:0] mask;
  wire [3:0] masked = request & mask;
  wire [3:0] chosen = |masked ? masked : request;
  wire [4:0] seen;
  wire [3:0] first;
  assign seen[0] = 1'b0;
  genvar i;
  generate
    for (i = 0; i < 4; i = i + 1) begin : chain
      assign seen[i+1] = seen[i] | chosen[i];
      assign first[i] = chosen[i] & ~seen[i];
    end
  endgenerate
  wire hold = lock && (grant & request) != 0;
  assign idle = ~|grant;

  always @(posedge clk)
    if (rst) begin
      grant <= 4'b0000; mask <= 4'b1111;
    end else if (!hold) begin
      grant <= first;
      if (seen[4]) mask <= seen[3:0];
    end

  always @(*)
    casez (grant)
      4'b1???: index = 2'd3;
      4'b01??: index = 2'd2;
      4'b001?: index = 2'd1;
      default: index = 2'd0;
    endcase
endmodule
