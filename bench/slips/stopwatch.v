// A stopwatch built from instances of one counter.
module digit #(parameter LAST = 9) (
    input clk, input rst, input clear, input enable, input down,
    output reg [3:0] value, output wrap
);
  wire at_end = down ? value == 0 : value == LAST;
  assign wrap = enable & at_end;
  always @(posedge clk)
    if (rst | clear) value <= 4'd0;
    else if (wrap) value <= down ? LAST : 0;
    else if (enable) value <= down ? value - 4'd1 : value + 4'd1;
endmodule

module stopwatch (
    input clk, input rst, input toggle, input clear, input down,
    output [7:0] seconds, output reg running, output minute
);
  wire [3:0] ones, tens;
  wire carry;
  reg pressed;
  wire cleared = clear & ~running;
  always @(posedge clk) begin
    pressed <= toggle & ~rst;
    if (rst) running <= 1'b0;
    else if (toggle & ~pressed) running <= ~running;
  end
  digit low (.clk(clk), .rst(rst), .clear(cleared), .enable(running), .down(down), .value(ones), .wrap(carry));
  digit #(.LAST(5)) high (.clk(clk), .rst(rst), .clear(cleared), .enable(carry), .down(down), .value(tens), .wrap(minute));
  assign seconds = {tens, ones};
endmodule
