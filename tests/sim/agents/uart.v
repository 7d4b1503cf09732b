// Four data bits, even parity and two stop bits, at CYCLES a bit. FAULT breaks one rule.
module transmitter #(parameter FAULT = 0, CYCLES = 3) (
    input clk, rst, in_valid, output in_ready, input [3:0] in_data, output tx
);
    reg [7:0] levels;
    reg [3:0] left;
    reg [10:0] timer;
    wire [3:0] data = FAULT == 1 ? {in_data[0], in_data[1], in_data[2], in_data[3]} : in_data;
    wire ends = timer == CYCLES - 1 + (FAULT == 2 && left == 8) - (FAULT == 3 && left == 1);
    wire begins = in_valid && !(FAULT == 6 && in_data == 9) || FAULT == 7 && in_data == 9;
    assign in_ready = left == 0 || left == 1 && ends, tx = levels[0];
    always @(posedge clk)
        if (rst) {levels, left, timer} <= {8'hff, 15'd0};
        else if (in_ready && begins) {levels, left, timer} <= {1'b1, FAULT != 4, ^data ^ (FAULT == 5), data, 1'b0, 4'd8, 11'd0};
        else if (ends) {levels, left, timer} <= {1'b1, levels[7:1], left - 4'd1, 11'd0};
        else if (left != 0) timer <= timer + 1;
endmodule

// Four data bits and no parity, at 4 * prescale cycles a bit, sampled LATE cycles after the middle.
// Its input register has no reset, and it does not check the start bit.
module receiver #(parameter LATE = 0, PATIENT = 99) (
    input clk, rst, rx, input [2:0] prescale, output reg out_valid, input out_ready, output reg [3:0] out_data
);
    reg line;
    reg [2:0] left;
    reg [4:0] timer;
    reg [3:0] received;
    reg [6:0] stalls;
    always @(posedge clk) begin
        line <= rx;
        stalls <= out_valid && !out_ready ? stalls + 1 : 0;
        if (out_ready || stalls == PATIENT) out_valid <= 0;
        if (left == 0) {left, timer} <= {line ? 3'd0 : 3'd6, {1'b0, prescale, 1'b0} - 5'd1 + LATE[4:0]};
        else if (timer != 0) timer <= timer - 1;
        else begin
            {left, timer, received} <= {left - 3'd1, {prescale, 2'b0} - 5'd1, line, received[3:1]};
            if (left == 1) {out_valid, out_data} <= {1'b1, received};
        end
        if (rst) {out_valid, left, stalls} <= 0;
    end
endmodule
