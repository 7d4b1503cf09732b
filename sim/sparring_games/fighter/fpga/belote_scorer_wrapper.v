// Timing wrapper for belote_scorer: every port is registered, as in timing_wrapper.v.
module belote_scorer_wrapper (input wire clk, input wire rst, input wire sin, output wire sout);
    reg rst_q;  reg [70:0] i;  reg [84:0] cap, sig;  wire [84:0] o;
    always @(posedge clk) begin
        rst_q <= rst;
        i     <= {i[69:0], sin};
        cap   <= o;
        sig   <= {sig[83:0], 1'b0} ^ cap;
    end
    assign sout = sig[84];
    belote_scorer dut (
        .clk(clk), .rst(rst_q),
        .new_game(i[0]), .target(i[12:1]), .start_a(i[24:13]), .start_b(i[36:25]),
        .round_valid(i[37]), .taker(i[38]), .points_a(i[46:39]), .belote(i[48:47]), .capot(i[50:49]),
        .declarations_a(i[60:51]), .declarations_b(i[70:61]),
        .total_a(o[15:0]), .total_b(o[31:16]), .reserve(o[47:32]),
        .counted_a(o[63:48]), .counted_b(o[79:64]),
        .next_round(o[81:80]), .winner(o[83:82]), .refused(o[84]));
endmodule
