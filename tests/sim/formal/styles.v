// Designs that are right as they stand. With WRONG defined, each has a fault that is hard to hit.

module stack (input clk, rst, push, pop, input [7:0] data, output [7:0] top, output [2:0] depth);
  reg [7:0] slots[0:3];
  reg [2:0] count;
  wire [1:0] last = count - 3'd1;
  assign top = slots[last];
  assign depth = count;
  always @(posedge clk)
    if (rst) count <= 0;
    else if (push) begin
      if (count < 4) begin
        slots[count[1:0]] <= data;
        count <= count + 3'd1;
      end
`ifdef WRONG
      else if (data == 8'h5a && slots[0] == 8'hc3) slots[2] <= data;
`endif
    end else if (pop && count != 0) count <= count - 3'd1;
endmodule

module extremes (input clk, rst, valid, input [15:0] sample, output reg [15:0] low, high);
  always @(posedge clk)
    if (rst) {low, high} <= {16'hffff, 16'h0000};
    else if (valid) begin
      if (sample < low) low <= sample;
      if (sample > high) high <= sample;
`ifdef WRONG
      if (sample == 16'h6d1b && high == 16'h9e37) high <= sample;
`endif
    end
endmodule

// One-hot, where the model has an enum.
module door (input clk, rst_n, push, lock, input [23:0] code, output is_open, is_locked);
  reg [2:0] state;
  wire fits = code == 24'h31c0de
`ifdef WRONG
      || code == 24'h9b7a15
`endif
      ;
  assign {is_locked, is_open} = state[2:1];
  always @(posedge clk, negedge rst_n)
    if (!rst_n) state <= 3'b001;
    else if (state[0]) state <= lock ? 3'b100 : push ? 3'b010 : 3'b001;
    else if (state[1]) state <= push ? 3'b010 : 3'b001;
    else if (fits) state <= 3'b001;
endmodule

module registers (input clk, rst, write, input [1:0] address, input [15:0] data, output [15:0] read);
  reg [63:0] file;
  assign read = file[16*address+:16];
  always @(posedge clk)
    if (rst) file <= 0;
    else if (write) begin
      file[16*address+:16] <= data;
`ifdef WRONG
      if (address == 3 && data == 16'hb0a7) file[0] <= 1;
`endif
    end
endmodule

module saturating (input clk, rst, input signed [11:0] step, output reg signed [11:0] total);
  wire signed [12:0] sum = total + (step >>> 1);
  always @(posedge clk)
    if (rst) total <= 0;
`ifdef WRONG
    else if (step == -1237 && total == -611) total <= total + step / 2;
`endif
    else total <= sum[12] == sum[11] ? sum[11:0] : {sum[12], {11{~sum[12]}}};
endmodule

module wide (input [99:0] a, b, output [100:0] sum, output is_less);
  assign sum = a + b;
  assign is_less = a < b
`ifdef WRONG
      && a != 100'h9e3779b97f4a7c15f39cc0605
`endif
      ;
endmodule

// It counts down, where the model counts up.
module timer (input clk, rst, kick, output expired);
  reg [12:0] left;
`ifdef WRONG
  assign expired = left <= 1;
`else
  assign expired = left == 0;
`endif
  always @(posedge clk)
    if (rst || kick) left <= 8000;
    else if (left != 0) left <= left - 13'd1;
endmodule
