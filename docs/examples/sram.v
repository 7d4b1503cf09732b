// 16K words of 32 bits, behind a data bus that both sides drive.
module sram #(parameter ADDRESS_BITS = 14) (
    input clk, write, read,
    input [ADDRESS_BITS-1:0] address,
    inout [31:0] data
);
  reg [31:0] words[0:2**ADDRESS_BITS-1];
  reg [31:0] word;
  reg answering = 0;

  assign data = answering ? word : 32'bz;

  always @(posedge clk) begin
    if (write && !answering) words[address] <= data;
    word <= words[address];
    answering <= read;
  end
endmodule
