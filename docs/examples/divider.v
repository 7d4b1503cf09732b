// Restoring division, one quotient bit a clock, between two valid/ready streams.
module divider (
    input clk,
    input rst,
    input job_valid,
    output job_ready,
    input [15:0] job_a,
    input [15:0] job_b,
    output reg done_valid,
    input done_ready,
    output reg [15:0] done_q,
    output reg [15:0] done_r
);
    reg [15:0] divisor;
    reg [4:0] bits_left;

    wire [16:0] partial = {done_r, done_q[15]};
    wire fits = partial >= divisor;

    assign job_ready = bits_left == 0 && !done_valid;

    always @(posedge clk)
        if (rst) begin
            {bits_left, done_valid} <= 0;
        end else if (job_valid && job_ready) begin
            {done_r, done_q, divisor, bits_left} <= {16'd0, job_a, job_b, 5'd16};
        end else if (bits_left != 0) begin
            done_r <= fits ? partial - divisor : partial;
            done_q <= {done_q[14:0], fits};
            done_valid <= bits_left == 1;
            bits_left <= bits_left - 1;
        end else if (done_ready) begin
            done_valid <= 0;
        end
endmodule
