// Two 16-bit registers on each bus, and an initiator of each. With `fault` at 0 all are right.
// A value from 1 to 15 breaks one rule, and one from 16 on is another legal behaviour.

module words (input clk, rst, write, at, input [15:0] data, input [1:0] strobes, output reg [31:0] bits);
    always @(posedge clk)
        if (rst) bits <= 0;
        else if (write) begin
            if (strobes[0]) bits[16*at +: 8] <= data[7:0];
            if (strobes[1]) bits[16*at+8 +: 8] <= data[15:8];
        end
endmodule

// It takes the two halves of a write on their own, and answers a cycle after it has both.
module axi_target (
    input clk, rst, input [4:0] fault,
    input awvalid, output awready, input [2:0] awaddr,
    input wvalid, output wready, input [15:0] wdata, input [1:0] wstrb,
    output bvalid, input bready, output [1:0] bresp,
    input arvalid, output arready, input [2:0] araddr,
    output rvalid, input rready, output [15:0] rdata, output [1:0] rresp, output [7:0] pins
);
    reg has_address, has_data, b, r, b_error, r_error, again, late, later, at;
    reg [2:0] address; reg [15:0] data, result; reg [1:0] strobes;
    wire [31:0] bits;
    wire writes = has_address && has_data && !b;
    words words (clk, rst, (fault == 16 ? b && bready : writes) && !address[2], address[1],
        fault == 1 ? wdata : data, strobes, bits);
    assign awready = !has_address && fault != 2 && !(fault == 16 && b);
    assign wready = !has_data && !(fault == 16 && b) && !(fault == 17 && !has_address);
    assign arready = !r && !late && !later && !(fault == 18 && (awvalid || wvalid || b));
    assign bvalid = fault == 3 ? b && bready : b || fault == 4 && has_address;
    assign bresp = fault == 5 ? 1 : {b_error && fault != 6, 1'b0};
    assign rvalid = r || fault == 7 && arvalid;
    assign rdata = fault == 8 ? bits[16*address[1] +: 16] : result;
    assign rresp = {r_error || fault == 9, r_error};
    assign pins = bits[7:0] ^ (fault == 10);
    always @(posedge clk) begin
        if (awvalid && awready) {has_address, address} <= {1'b1, awaddr};
        if (wvalid && wready) {has_data, data, strobes} <= {1'b1, wdata, wstrb};
        if (bready && b) {b, again} <= {fault == 11 && !again, !again};
        if (writes) {has_address, has_data, b, b_error} <= {2'b00, fault != 12, address[2]};
        if (rready || fault == 13) r <= 0;
        {late, later} <= {1'b0, late && fault == 20};
        if (arvalid && arready) begin
            {r, late, r_error, at} <= {fault < 19 && fault != 14, fault >= 19, araddr[2:1]};
            result <= bits[16*araddr[1] +: 16] ^ (fault == 15 && writes);
        end
        if (late && fault == 20) result <= bits[16*at +: 16];
        if (late && fault == 19 || later) r <= 1;
        if (rst) {has_address, has_data, b, r, again, late, later, address} <= 0;
    end
endmodule

module apb_target (
    input PCLK, PRESETn, input [4:0] fault, input PSEL, PENABLE, PWRITE, input [2:1] PADDR,
    input [15:0] PWDATA, input [1:0] PSTRB,
    output PREADY, output [15:0] PRDATA, output PSLVERR, output [7:0] pins
);
    reg waited;
    wire [31:0] bits;
    wire writes = fault == 16 ? PSEL && !PENABLE : (PSEL || fault == 1) && PENABLE && PREADY;
    words words (PCLK, !PRESETn, writes && (fault == 17 || PWRITE) && !PADDR[2], PADDR[1], PWDATA,
        fault == 2 ? 2'b11 : PSTRB, bits);
    assign PREADY = fault == 3 ? PWRITE : fault != 18 || waited;
    assign PRDATA = PREADY ? bits[16*PADDR[1] +: 16] : 16'hdead;
    assign PSLVERR = fault == 4 ? 0 : PADDR[2] || fault == 5 || !PREADY;
    assign pins = bits[7:0];
    always @(posedge PCLK) waited <= PSEL && PENABLE && !waited;
endmodule

module wishbone_target (
    input clk_i, rst_i, input [4:0] fault, input cyc_i, stb_i, we_i, input [2:1] adr_i,
    input [15:0] dat_i, input [1:0] sel_i,
    output ack_o, err_o, rty_o, output [15:0] dat_o, output [7:0] pins
);
    reg ends, odd; reg [15:0] result;
    wire [31:0] bits;
    wire is_held = fault == 16, asks = (cyc_i || fault == 1) && stb_i;
    wire retries = (fault == 17 || fault == 2) && odd;
    wire [15:0] lanes = {{8{sel_i[1]}}, {8{sel_i[0]}}};
    words words (clk_i, rst_i, asks && we_i && !adr_i[2] && (!retries || fault == 2), adr_i[1],
        dat_i, sel_i, bits);
    assign err_o = (is_held ? asks : ends && (asks || fault == 6)) && adr_i[2] && !retries
        || fault == 6 && !asks;
    assign rty_o = ends && retries;
    assign ack_o = is_held ? !err_o : ends && !retries && (!adr_i[2] || fault == 3);
    assign dat_o = is_held ? bits[16*adr_i[1] +: 16] : result & lanes;
    assign pins = bits[7:0];
    always @(posedge clk_i) begin
        ends <= asks && (!ends || fault == 4 && !adr_i[2]) && !(fault == 5 && we_i);
        result <= bits[16*adr_i[1] +: 16];
        if (ends) odd <= !odd;
        if (rst_i) {ends, odd} <= 0;
    end
endmodule

// It answers two cycles after it accepts, and stalls on every third cycle.
module pipelined_target (
    input i_clk, i_reset, input [4:0] fault, input i_wb_cyc, i_wb_stb, i_wb_we,
    input [1:0] i_wb_addr, input [15:0] i_wb_data, input [1:0] i_wb_sel,
    output o_wb_stall, o_wb_ack, o_wb_err, output reg [15:0] o_wb_data, output [7:0] pins
);
    reg [1:0] phase, ends, errors, strobes; reg [15:0] result, data; reg writes, at;
    wire [31:0] bits;
    wire asks = i_wb_cyc && i_wb_stb && (!o_wb_stall || fault == 1);
    wire is_write = asks && i_wb_we && !i_wb_addr[1];
    words words (i_clk, i_reset, fault == 2 ? writes : is_write, fault == 2 ? at : i_wb_addr[0],
        fault == 2 ? data : i_wb_data, fault == 2 ? strobes : i_wb_sel, bits);
    assign o_wb_stall = phase == 2 || fault == 3;
    assign {o_wb_ack, o_wb_err} = {ends[1] && !errors[1], ends[1] && errors[1]};
    assign pins = bits[7:0];
    always @(posedge i_clk) begin
        phase <= phase == 2 ? 0 : phase + 1;
        ends <= {ends[0], asks && !(fault == 4 && ends[0])};
        errors <= {errors[0], i_wb_addr[1]};
        {writes, at, data, strobes} <= {is_write, i_wb_addr[0], i_wb_data, i_wb_sel};
        {o_wb_data, result} <= {result, bits[16*i_wb_addr[0] +: 16]};
        if (i_reset) {phase, ends, writes} <= 0;
    end
endmodule

// Each initiator writes a count to address 2, reads it back, and says if it has ever differed.
module axi_initiator (
    input clk, rst, input [4:0] fault,
    output reg m_awvalid, input m_awready, output [2:0] m_awaddr,
    output m_wvalid, input m_wready, output [15:0] m_wdata, output [1:0] m_wstrb,
    input m_bvalid, output m_bready, input [1:0] m_bresp,
    output reg m_arvalid, input m_arready, output [2:0] m_araddr,
    input m_rvalid, output m_rready, input [15:0] m_rdata, input [1:0] m_rresp, output reg differs
);
    reg w, starts, odd; reg [1:0] count;
    assign {m_awaddr, m_araddr, m_wstrb, m_bready, m_rready} = {3'd2, 3'd2, 2'b11, 2'b11};
    assign m_wvalid = w && !(fault == 1 && m_awvalid);
    assign m_wdata = count ^ (fault == 2 && odd);
    always @(posedge clk) begin
        odd <= !odd;
        if (m_awready) m_awvalid <= 0;
        if (m_wready && m_wvalid) w <= 0;
        if (m_arready || fault == 3) m_arvalid <= 0;
        if (m_bvalid) m_arvalid <= 1;
        if (m_rvalid) differs <= differs || m_rdata != count || m_rresp;
        if (m_rvalid || starts) {m_awvalid, w, starts, count} <= {3'b110, count + 2'd1};
        if (rst) {starts, m_awvalid, w, m_arvalid, odd, count, differs} <= 8'h80;
    end
endmodule

module apb_initiator (
    input clk, rst, input [4:0] fault, output reg psel, output penable, output reg pwrite,
    output [2:0] paddr, output [15:0] pwdata, output [1:0] pstrb,
    input pready, input [15:0] prdata, input pslverr, output reg differs
);
    reg access, odd; reg [1:0] count;
    assign penable = fault == 1 ? psel : fault == 2 ? access && odd : access || fault == 16 && !psel;
    assign paddr = fault == 3 && access ? 0 : 2;
    assign pwdata = pwrite ? count : odd;
    assign pstrb = {2{pwrite || fault == 4}};
    always @(posedge clk) begin
        {odd, psel, access} <= {!odd, 1'b1, psel};
        if (access && (pready || fault == 5)) begin
            {psel, access, pwrite} <= {odd && fault != 5, 1'b0, !pwrite};
            if (!pwrite) {differs, count} <= {differs || fault != 5 && (prdata != count || pslverr), count + 2'd1};
        end
        if (rst) {pwrite, psel, access, odd, count, differs} <= 7'h40;
    end
endmodule

module wishbone_initiator (
    input clk, rst, input [4:0] fault, output cyc_o, stb_o, output reg we_o, output [2:0] adr_o,
    output [15:0] dat_o, input [15:0] dat_i, input ack_i, err_i, rty_i, output reg differs
);
    reg busy, odd; reg [1:0] count;
    assign {cyc_o, stb_o} = {busy && !(fault == 1 && odd), busy || fault == 2};
    assign {adr_o, dat_o} = {3'd2, 14'd0, count ^ (fault == 3 && odd)};
    always @(posedge clk) begin
        {odd, busy} <= {!odd, !(rty_i || err_i || ack_i && odd || fault == 4 && busy)};
        if (ack_i) we_o <= !we_o;
        if (ack_i && !we_o) {differs, count} <= {differs || dat_i != count, count + 2'd1};
        if (rst) {we_o, busy, odd, count, differs} <= 6'h20;
    end
endmodule

module pipelined_initiator (
    input clk, rst, input [4:0] fault, output wb_cyc, wb_stb, wb_we, output [2:0] wb_adr,
    output [15:0] wb_dat_w, input [15:0] wb_dat_r, input wb_ack, wb_stall, output reg differs
);
    reg [1:0] sent, acked, count; reg awake;
    assign {wb_stb, wb_we, wb_adr, wb_dat_w} = {awake && sent < 2, sent == 0, 3'd2, 14'd0, count};
    assign wb_cyc = fault == 1 ? wb_stb : awake;
    always @(posedge clk) begin
        awake <= 1;
        if (wb_stb && (!wb_stall || fault == 2)) sent <= sent + 1;
        if (wb_ack) acked <= acked + 1;
        if (wb_ack && acked) {sent, acked, count, differs} <= {4'd0, count + 2'd1, differs || wb_dat_r != count};
        if (rst) {awake, sent, acked, count, differs} <= 0;
    end
endmodule

// On APB: a read of 0 gives the events so far and clears them, and a write to 1 clears some.
module events (
    input clk, rst, input [4:0] fault, input psel, penable, pwrite, paddr, input [7:0] pwdata,
    output [7:0] prdata, input [7:0] raised, output irq
);
    reg [7:0] pending;
    wire ends = psel && penable;
    wire [7:0] cleared = !ends ? 0 : pwrite ? pwdata : paddr || fault == 1 ? 0 : 255;
    assign {prdata, irq} = {pending, pending != 0};
    always @(posedge clk)
        if (rst) pending <= 0;
        else if (fault == 2 && ends) pending <= pending & ~cleared;
        else pending <= pending & ~cleared | raised;
endmodule
