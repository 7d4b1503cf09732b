// Stream designs for the benchmarks. With RARE defined, each is wrong for one value alone.

// Sixteen words of 32 bits and `last`, in a ring.
module stream_fifo (
    input clk,
    input rst,
    input s_axis_tvalid,
    output s_axis_tready,
    input [31:0] s_axis_tdata,
    input s_axis_tlast,
    output m_axis_tvalid,
    input m_axis_tready,
    output [31:0] m_axis_tdata,
    output m_axis_tlast
);
    reg [32:0] words[0:15];
    reg [4:0] put, got;

`ifdef RARE
    wire upset = s_axis_tdata == 32'h5a17c3e9;
`else
    wire upset = 0;
`endif

    assign s_axis_tready = put != (got ^ 5'd16);
    assign m_axis_tvalid = put != got;
    assign {m_axis_tlast, m_axis_tdata} = words[got[3:0]];

    always @(posedge clk)
        if (rst) begin
            {put, got} <= 0;
        end else begin
            if (s_axis_tvalid && s_axis_tready) begin
                words[put[3:0]] <= {s_axis_tlast ^ upset, s_axis_tdata};
                put <= put + 1;
            end
            if (m_axis_tvalid && m_axis_tready) got <= got + 1;
        end
endmodule

// Two streams take turns, a whole packet at a time, through an output register.
module packet_merge (
    input clk,
    input rst,
    input a_valid,
    output a_ready,
    input [31:0] a_data,
    input a_last,
    input b_valid,
    output b_ready,
    input [31:0] b_data,
    input b_last,
    output reg m_valid,
    input m_ready,
    output reg [31:0] m_data,
    output reg m_last
);
    reg mid_packet, was_b;

`ifdef RARE
    wire upset = b_data == 32'h5a17c3e9;
`else
    wire upset = 0;
`endif

    wire is_b = mid_packet ? was_b : b_valid && (!a_valid || !was_b);
    wire has_room = !m_valid || m_ready;
    wire valid = is_b ? b_valid : a_valid;
    wire last = is_b ? b_last : a_last;

    assign a_ready = has_room && !is_b;
    assign b_ready = has_room && is_b;

    always @(posedge clk)
        if (rst) begin
            {m_valid, mid_packet, was_b} <= 0;
        end else if (has_room) begin
            m_valid <= valid;
            if (valid) begin
                {m_last, m_data} <= {last, is_b ? b_data : a_data};
                {mid_packet, was_b} <= {!last && !upset, is_b};
            end
        end
endmodule

// The median of three words, with one comparison in each of three stages.
module median (
    input clk,
    input rst,
    input in_valid,
    output in_ready,
    input [15:0] in_a,
    input [15:0] in_b,
    input [15:0] in_c,
    output reg out_valid,
    input out_ready,
    output reg [15:0] out_median
);
    reg valid1, valid2;
    reg [15:0] low1, high1, c1, low2, middle2;

`ifdef RARE
    wire upset = {low1, c1} == 32'h5a17c3e9;
`else
    wire upset = 0;
`endif

    wire moves3 = !out_valid || out_ready;
    wire moves2 = !valid2 || moves3;
    assign in_ready = !valid1 || moves2;

    always @(posedge clk) begin
        if (in_ready) begin
            {low1, high1} <= in_a < in_b ? {in_a, in_b} : {in_b, in_a};
            {valid1, c1} <= {in_valid, in_c};
        end
        if (moves2) {valid2, low2, middle2} <= {valid1, low1, (high1 < c1) ^ upset ? high1 : c1};
        if (moves3) {out_valid, out_median} <= {valid2, low2 < middle2 ? middle2 : low2};
        if (rst) {valid1, valid2, out_valid} <= 0;
    end
endmodule
