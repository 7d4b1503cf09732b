// A FIFO in a memory, with an asynchronous active-low reset.
module fifo #(parameter WIDTH = 4, parameter ADDRESS = 2) (
    input wire clk, input wire rst_n,
    input wire push, input wire pop, input wire [WIDTH-1:0] din,
    output wire [WIDTH-1:0] dout, output wire full, output wire empty,
    output wire almost_full, output reg overflow
);
  localparam DEPTH = 1 << ADDRESS;
  reg [WIDTH-1:0] memory [0:DEPTH-1];
  reg [ADDRESS-1:0] head, tail;
  reg [ADDRESS:0] count;

  wire write = push && !full;
  wire read = pop && !empty;
  assign full = count == DEPTH;
  assign empty = count == 0;
  assign almost_full = count >= DEPTH - 1;
  assign dout = empty ? 0 : memory[head];

  always @(posedge clk)
    if (write) memory[tail] <= din;

  always @(posedge clk or negedge rst_n)
    if (!rst_n) begin
      head <= 0; tail <= 0; count <= 0;
    end else begin
      if (write) tail <= tail + 1'b1;
      if (read) head <= head + 1'b1;
      case ({write, read})
        2'b10: count <= count + 1'b1;
        2'b01: count <= count - 1'b1;
        default: ;
      endcase
    end

  always @(posedge clk or negedge rst_n)
    if (!rst_n) overflow <= 1'b0;
    else if (push && full) overflow <= 1'b1;
endmodule
