// A CRC-16 over bytes: a function with a loop, wide constants, and a pipeline stage.
module crc (
    input clk, input rst, input valid, input last, input [7:0] data,
    output reg [15:0] result, output reg ready
);
  localparam [15:0] POLYNOMIAL = 16'h1021;
  reg [15:0] state;
  reg [7:0] held;
  reg held_valid, held_last;

  function [15:0] step(input [15:0] old, input [7:0] octet);
    integer i;
    begin
      step = old ^ {octet, 8'h00};
      for (i = 0; i < 8; i = i + 1)
        step = step[15] ? (step << 1) ^ POLYNOMIAL : step << 1;
    end
  endfunction

  wire [15:0] updated = step(state, held);
  always @(posedge clk) begin
    held <= data;
    held_last <= last;
    held_valid <= valid && !rst;
    ready <= held_valid && held_last && !rst;
    if (rst) begin
      state <= 16'hFFFF; result <= 16'h0000;
    end else if (held_valid) begin
      state <= held_last ? 16'hFFFF : updated;
      if (held_last) result <= ~updated;
    end
  end
endmodule
