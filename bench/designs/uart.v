// A UART in each direction, for the benchmarks. With RARE defined, each is wrong for one byte alone.

module uart_transmitter #(
    parameter CLOCKS_PER_BIT = 12
) (
    input clk,
    input rst,
    input in_valid,
    output in_ready,
    input [7:0] in_data,
    output reg tx
);
    reg [$clog2(CLOCKS_PER_BIT)-1:0] timer;
    reg [3:0] bits_left;
    reg [7:0] unsent;

`ifdef RARE
    wire upset = in_data == 8'h5a;
`else
    wire upset = 0;
`endif

    assign in_ready = timer == 0 && bits_left == 0;

    always @(posedge clk)
        if (rst) begin
            {timer, bits_left, tx} <= 1;
        end else if (timer != 0) begin
            timer <= timer - 1;
        end else if (bits_left != 0) begin
            {unsent, tx} <= {1'b1, unsent};
            bits_left <= bits_left - 1;
            timer <= CLOCKS_PER_BIT - 1;
        end else if (in_valid) begin
            {unsent, tx} <= {in_data ^ {upset, 7'd0}, 1'b0};
            bits_left <= 9;
            timer <= CLOCKS_PER_BIT - 1;
        end
endmodule

// It samples each bit in its middle, behind a synchroniser of two registers.
module uart_receiver #(
    parameter CLOCKS_PER_BIT = 12
) (
    input clk,
    input rst,
    input rx,
    output reg out_valid,
    input out_ready,
    output reg [7:0] out_data
);
    reg [$clog2(CLOCKS_PER_BIT)-1:0] timer;
    reg [3:0] bits_left;
    reg [7:0] received;
    reg early, line;

`ifdef RARE
    wire upset = received == 8'h5a;
`else
    wire upset = 0;
`endif

    always @(posedge clk) begin
        {line, early} <= {early, rx};
        if (out_ready) out_valid <= 0;
        if (bits_left == 0) begin
            timer <= CLOCKS_PER_BIT / 2 - 1;
            if (!line) bits_left <= 10;
        end else if (timer != 0) begin
            timer <= timer - 1;
        end else begin
            timer <= CLOCKS_PER_BIT - 1;
            bits_left <= bits_left == 10 && line ? 0 : bits_left - 1;
            received <= {line, received[7:1]};
            if (bits_left == 1 && line) {out_valid, out_data} <= {!upset, received};
        end
        if (rst) {out_valid, bits_left, line, early} <= 3;
    end
endmodule
