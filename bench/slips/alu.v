// A combinational ALU with flags, and macros for its operations.
`define ADD 3'd0
`define SUB 3'd1
module alu (
    input [7:0] a, b, input [2:0] op, input carry_in,
    output reg [7:0] y, output reg carry, output zero, output overflow
);
  wire [8:0] sum = a + b + carry_in;
  wire [8:0] difference = a - b;
  always @* begin
    carry = 1'b0;
    case (op)
      `ADD: {carry, y} = sum;
      `SUB: {carry, y} = difference;
      3'd2: y = a & ~b;
      3'd3: y = a ^ b;
      3'd4: y = $signed(a) >>> b[2:0];
      3'd5: y = {7'b0, $signed(a) < $signed(b)};
      3'd6: begin y = {a[6:0], carry_in}; carry = a[7]; end
      default: y = {a[3:0], a[7:4]};
    endcase
  end
  assign zero = y == 8'h00;
  assign overflow = op == `ADD && a[7] == b[7] && y[7] != a[7];
endmodule
