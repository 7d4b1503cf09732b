// Designs that give the same results at different paces. RARE makes one wrong for one value.

// It multiplies by shifting and adding, and adds `bias`. Its result is X while it is not valid.
module serial (
    input clk, rst, bias, job_valid, output job_ready, input [15:0] job_a, input [3:0] job_b,
    output reg done_valid, input done_ready, output [15:0] done_p
);
    reg [15:0] a, sum;
    reg [3:0] b;
    reg [2:0] left;
    assign job_ready = left == 0 && !done_valid, done_p = done_valid ? sum : 16'bx;
    always @(posedge clk)
        if (rst) {left, done_valid} <= 0;
        else if (job_valid && job_ready) {a, b, sum, left} <= {job_a, job_b, 15'd0, bias, 3'd4};
        else if (left != 0) {a, b, sum, left, done_valid} <= {a << 1, b >> 1, sum + (b[0] ? a : 16'd0), left - 3'd1, left == 1};
        else if (done_ready) done_valid <= 0;
endmodule

module parallel #(parameter RARE = 0) (
    input clk, rst, bias, job_valid, output job_ready, input [15:0] job_a, input [3:0] job_b,
    output reg done_valid, input done_ready, output reg [15:0] done_p
);
    reg [15:0] product;
    integer k;
    always @* begin
        product = bias;
        for (k = 0; k < 4; k = k + 1) product = product + (job_b[k] ? job_a << k : 16'd0);
    end
    assign job_ready = !done_valid || done_ready;
    always @(posedge clk)
        if (rst) done_valid <= 0;
        else if (job_ready) {done_valid, done_p} <= {job_valid, product ^ (RARE && {job_a, job_b, bias} == 21'h15a3e9)};
endmodule

// These two add a word of each inlet. One takes them together, and the other keeps `a` meanwhile.
module join_together (
    input clk, rst, a_valid, b_valid, output a_ready, b_ready, input [3:0] a_x, b_x,
    output reg out_valid, input out_ready, output reg [3:0] out_sum
);
    assign a_ready = a_valid && b_valid && !out_valid, b_ready = a_ready;
    always @(posedge clk)
        if (rst) out_valid <= 0;
        else if (a_ready) {out_valid, out_sum} <= {1'b1, a_x + b_x};
        else if (out_ready) out_valid <= 0;
endmodule

module join_in_turn #(parameter STUCK = 0) (
    input clk, rst, a_valid, b_valid, output a_ready, b_ready, input [3:0] a_x, b_x,
    output reg out_valid, input out_ready, output reg [3:0] out_sum
);
    reg has_a;
    assign a_ready = !has_a && !out_valid, b_ready = has_a && !(STUCK && b_x == 5);
    always @(posedge clk)
        if (rst) {has_a, out_valid} <= 0;
        else if (a_valid && a_ready) {has_a, out_sum} <= {1'b1, a_x};
        else if (b_valid && b_ready) {has_a, out_valid, out_sum} <= {2'b01, out_sum + b_x};
        else if (out_ready) out_valid <= 0;
endmodule
