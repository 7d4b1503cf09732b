// Small designs for the tests of agents. FAULT selects a fault, and 0 is none.

module arbiter #(parameter FAULT = 0) (input clk, rst, input [3:0] req, output [3:0] gnt);
    reg [1:0] first;
    wire [3:0] turned = {req, req} >> first;
    wire [1:0] winner = first + (turned[0] ? 2'd0 : turned[1] ? 2'd1 : turned[2] ? 2'd2 : 2'd3);
    assign gnt = FAULT == 2 && req == 0 ? 4'bx : {3'b0, |req} << winner;
    always @(posedge clk)
        if (rst) first <= 0;
        else if (req != 0 && FAULT != 1) first <= winner + 2'd1;
endmodule

// It counts wrongly if it is pushed when full, or if `step` changes.
module level (input clk, rst, push, pop, input [2:0] step, output full, grows, output reg [4:0] count);
    assign full = count >= 12;
    assign grows = push && !pop;
    always @(posedge clk)
        if (rst) count <= 0;
        else if (push) count <= count + step;
        else if (pop && count != 0) count <= count - step;
endmodule

module store #(parameter FAULT = 0) (input clk, rst, write, input [1:0] at, input [3:0] data, output [4:0] word);
    reg [15:0] words = 0;
    assign word = {1'bx, words[4 * at +: 4]};
    always @(posedge clk)
        if (rst) words <= FAULT ? 0 : words;
        else if (write) words[4 * at +: 4] <= data;
endmodule

module adder_pipeline (input clk, rst, input [7:0] a, b, output reg [8:0] sum);
    reg [8:0] first;
    always @(posedge clk) {first, sum} <= {{1'b0, a} + b, first};
endmodule

// One register between two streams, with ports that no prefix finds.
module slice #(parameter FAULT = 0) (
    input clk, rst, go, output room, input [31:0] word, output reg full, input take, output reg [31:0] held,
    output spare
);
    assign room = !full, spare = 1'bx;
    always @(posedge clk)
        if (rst) full <= 0;
        else if (!full) {full, held} <= {go, FAULT == 1 && word == 32'h5a17c3e9 ? 32'd0 : word};
        else if (take) full <= 0;
endmodule

module shy (input clk, rst, I_VALID, output I_READY, input [3:0] I_X, output O_VALID, input O_READY, output reg [3:0] O_X);
    reg full;
    assign I_READY = !full, O_VALID = full && O_READY;
    always @(posedge clk)
        if (rst) full <= 0;
        else if (!full) {full, O_X} <= {I_VALID, I_X};
        else if (O_READY) full <= 0;
endmodule

// Sends each word to the outlet that `dest` names. The payload of an idle outlet is X.
module router #(parameter FAULT = 0) (
    input clk, rst, s_valid, output s_ready, input s_dest, input [31:0] s_data,
    output reg [1:0] m_valid, input [1:0] m_ready, output [63:0] m_data
);
    reg [31:0] held;
    assign s_ready = m_valid == 0;
    assign m_data = {m_valid[1] ? held : 32'bx, m_valid[0] ? held : 32'bx};
    always @(posedge clk)
        if (rst) m_valid <= 0;
        else if (!s_ready) m_valid <= m_valid & ~m_ready;
        else {m_valid, held} <= {{1'b0, s_valid} << (s_dest ^ (FAULT == 1 && s_data == 32'h5a17c3e9)), s_data};
endmodule

// A register on each inlet, and a fixed priority: results need not leave in the order they came.
module priority_merge #(parameter FAULT = 0) (
    input clk, rst, input [1:0] s_valid, output [1:0] s_ready, input [7:0] s_data, input [1:0] s_last,
    output reg m_valid, input m_ready, output reg [3:0] m_data, output reg m_last
);
    reg [1:0] full;
    reg [4:0] beats[0:1];
    reg locked, owner;
    wire turn = locked && FAULT != 1 ? owner : !full[0];
    integer k;
    assign s_ready = ~full;
    always @(posedge clk) begin
        for (k = 0; k < 2; k = k + 1)
            if (!full[k]) {full[k], beats[k]} <= {s_valid[k], s_last[k], s_data[4 * k +: 4]};
        if (!m_valid || m_ready) begin
            {m_valid, m_last, m_data} <= {full[turn], beats[turn]};
            if (full[turn]) {full[turn], locked, owner} <= {1'b0, !beats[turn][4], turn};
        end
        if (rst) {full, m_valid, locked} <= 0;
    end
endmodule

// Cuts beats of two bytes into single bytes, and sends the first before the packet has ended.
module narrower #(parameter FAULT = 0) (
    input clk, rst, s_tvalid, output s_tready, input [15:0] s_tdata, input [1:0] s_tkeep, input s_tlast,
    output m_tvalid, input m_tready, output [7:0] m_tdata, output m_tlast
);
    reg high;
    wire ends = high || (!s_tkeep[1] && FAULT != 1);
    assign m_tvalid = s_tvalid, m_tdata = s_tdata >> 8 * high, m_tlast = s_tlast && ends && FAULT != 2;
    assign s_tready = m_tready && ends;
    always @(posedge clk)
        if (rst) high <= 0;
        else if (m_tvalid && m_tready) high <= !ends;
endmodule

// It never says that it is full.
module bottomless #(parameter A = 4) (
    input clk, rst, s_valid, output s_ready, input s_data, output m_valid, input m_ready, output m_data
);
    reg words[0:2**A-1];
    reg [A:0] put, got;
    assign s_ready = 1, m_valid = put != got, m_data = words[got[A-1:0]];
    always @(posedge clk)
        if (rst) {put, got} <= 0;
        else begin
            if (s_valid) {words[put[A-1:0]], put} <= {s_data, put + 1'b1};
            if (m_valid && m_ready) got <= got + 1'b1;
        end
endmodule
