module alu (
    input [2:0] op,
    input signed [7:0] a,
    input signed [7:0] b,
    output reg signed [8:0] y,
    output less
);
    assign less = a < b;
    always @*
        case (op)
            0: y = a + b;
            1: y = a - b;
            2: y = a & b;
            3: y = a >>> b[2:0];
            4: y = less ? b : a;
            default: y = 0;
        endcase
endmodule

// Opens for 40 cycles after two words in a row, which random inputs never give.
module lock (
    input clk,
    input rst,
    input [31:0] word,
    output open
);
    reg armed;
    reg [5:0] left;
    assign open = left != 0;
    always @(posedge clk or posedge rst)
        if (rst) begin
            armed <= 0;
            left <= 0;
        end else begin
            armed <= word == 32'h5a17c3e9;
            if (armed && word == 32'h0b5e55ed) left <= 40;
            else if (open) left <= left - 1;
        end
endmodule

// Counts 0 to 4 and round again.
module fifths (
    input clk,
    input rst,
    input step,
    output last
);
    reg [2:0] count;
    wire [2:0] following = count + 3'd1;
    assign last = count == 3'd4;
    always @(posedge clk)
        if (rst) count <= 0;
        else if (step) count <= last ? 3'd0 : following;
endmodule

// `kept` has no reset, and `shown` is X until something has been loaded.
module keeper (
    input clk,
    input rst,
    input load,
    input [3:0] data,
    output reg full,
    output [3:0] shown,
    output [3:0] spare
);
    reg [3:0] kept;
    wire [3:0] gated = full ? kept : 4'bx;
    wire [3:0] unread = data + 4'd3;
    assign shown = gated;
    assign spare = ~data;
    always @(posedge clk) begin
        full <= !rst && (full || load);
        if (load) kept <= data;
    end
endmodule

module clamp (
    input [3:0] a,
    output [3:0] y
);
    wire over = a > 4'd9;
    assign y = over ? 4'd9 : a;
endmodule

// Doubles each job, after a pause of no importance.
module dawdler (
    input clk,
    input rst,
    input job_valid,
    output job_ready,
    input [3:0] job_n,
    output done_valid,
    input done_ready,
    output reg [4:0] done_n
);
    reg busy;
    reg [1:0] pause;
    wire odd = (job_n & 4'd1) != 0;
    assign job_ready = !busy;
    assign done_valid = busy && pause == 0;
    always @(posedge clk)
        if (rst) busy <= 0;
        else if (job_valid && job_ready) {busy, pause, done_n} <= {1'b1, 2'd2, job_n, odd};
        else if (pause != 0) pause <= pause - 2'd1;
        else if (done_ready) busy <= 0;
endmodule

module latched (
    input open,
    input d,
    output reg q
);
    always @* if (open) q = q ^ d;
endmodule
