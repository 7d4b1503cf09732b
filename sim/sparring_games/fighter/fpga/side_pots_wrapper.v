// Timing wrapper for side_pots: every port is registered, as in timing_wrapper.v.
module side_pots_wrapper (input wire clk, input wire rst, input wire sin, output wire sout);
    reg rst_q;  reg [181:0] i;  reg [115:0] cap, sig;  wire [115:0] o;
    always @(posedge clk) begin
        rst_q <= rst;
        i     <= {i[180:0], sin};
        cap   <= o;
        sig   <= {sig[114:0], 1'b0} ^ cap;
    end
    assign sout = sig[115];
    side_pots dut (
        .clk(clk), .rst(rst_q),
        .in_valid(i[0]), .in_stakes(i[96:1]), .in_folded(i[102:97]), .in_ranks(i[180:103]),
        .out_ready(i[181]), .in_ready(o[0]), .out_valid(o[1]), .out_payouts(o[115:2]));
endmodule
