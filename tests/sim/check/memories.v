// FAULT plants one fault. Each needs a read to meet an earlier write, or a full FIFO.
module ram #(parameter A = 14, FAULT = 0, ZEROED = 0) (
    input clk, rst, re, input [3:0] we, input [A-1:0] waddr, raddr, input [31:0] d,
    output reg [31:0] q);
  reg [31:0] words[0:2**A-1];
  integer k;
  initial if (ZEROED) for (k = 0; k < 2**A; k = k + 1) words[k] = 0;
  // Two words in the middle of the range share their storage.
  wire [A-1:0] w = FAULT == 1 && waddr[A-1-:3] == 5 ? waddr & ~(1 << 6) : waddr;
  wire [A-1:0] r = FAULT == 1 && raddr[A-1-:3] == 5 ? raddr & ~(1 << 6) : raddr;
  // One value at one address is stored wrongly.
  wire [31:0] data = d ^ (FAULT == 2 && (d ^ waddr * 32'd1) == 32'h5ca1ab1e && waddr == 77);
  always @(posedge clk)
    if (rst) q <= 0;
    else begin
      for (k = 0; k < 4; k = k + 1) if (we[k]) words[w][8*k+:8] <= data[8*k+:8];
      if (re) q <= words[r];
    end
endmodule

module fifo #(parameter A = 13, FAULT = 0) (
    input clk, rst, push, pop, input [7:0] d, output full, empty, output [7:0] q);
  reg [7:0] words[0:2**A-1];
  reg [A:0] w, r;
  assign full = (w ^ r) == 2**A && !FAULT, empty = w == r, q = words[r[A-1:0]];
  always @(posedge clk)
    if (rst) {w, r} <= 0;
    else begin
      if (push && !full) begin
        words[w[A-1:0]] <= d;
        w <= w + 1;
      end
      if (pop && !empty) r <= r + 1;
    end
endmodule
