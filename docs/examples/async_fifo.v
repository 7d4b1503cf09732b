// A FIFO between two clocks. Each side sees the other's pointer as a Gray code, through two
// flip-flops, so a pointer that is sampled as it changes is either its old value or its new one.
module async_fifo #(
    parameter WIDTH = 8,
    parameter ADDRESS = 4  // 16 words
) (
    input              wr_clk,
    input              wr_rst,
    input              in_valid,
    output             in_ready,
    input  [WIDTH-1:0] in_data,

    input              rd_clk,
    input              rd_rst,
    output             out_valid,
    input              out_ready,
    output [WIDTH-1:0] out_data
);
  function [ADDRESS:0] code(input [ADDRESS:0] count);
    code = count ^ (count >> 1);
  endfunction

  reg [WIDTH-1:0] words[0:(1 << ADDRESS) - 1];
  reg [ADDRESS:0] wr_count, wr_code, rd_code_meta, rd_code_seen;  // on wr_clk
  reg [ADDRESS:0] rd_count, rd_code, wr_code_meta, wr_code_seen;  // on rd_clk

  assign in_ready  = rd_code_seen != (wr_code ^ code(1 << ADDRESS));
  assign out_valid = wr_code_seen != rd_code;
  assign out_data  = words[rd_count[ADDRESS-1:0]];

  always @(posedge wr_clk) begin
    {rd_code_seen, rd_code_meta} <= {rd_code_meta, rd_code};
    if (in_valid && in_ready) begin
      words[wr_count[ADDRESS-1:0]] <= in_data;
      wr_count <= wr_count + 1'b1;
      wr_code <= code(wr_count + 1'b1);
    end
    if (wr_rst) {wr_count, wr_code, rd_code_meta, rd_code_seen} <= 0;
  end

  always @(posedge rd_clk) begin
    {wr_code_seen, wr_code_meta} <= {wr_code_meta, wr_code};
    if (out_valid && out_ready) begin
      rd_count <= rd_count + 1'b1;
      rd_code <= code(rd_count + 1'b1);
    end
    if (rd_rst) {rd_count, rd_code, wr_code_meta, wr_code_seen} <= 0;
  end
endmodule
