// Four 32-bit registers on each bus. With RARE defined, one value that is written is stored wrongly.

module words (
    input clk, rst, writes, input [1:0] at, input [31:0] data, input [3:0] strobes,
    input [1:0] shown_at, output [31:0] shown
);
    reg [31:0] words [0:3];
    integer k;
`ifdef RARE
    wire [31:0] stored = data ^ (data == 32'h5a17_c3e9 && at == 2);
`else
    wire [31:0] stored = data;
`endif
    assign shown = words[shown_at];
    always @(posedge clk)
        for (k = 0; k < 4; k = k + 1)
            if (rst) words[k] <= 0;
            else if (writes && strobes[k]) words[at][8*k +: 8] <= stored[8*k +: 8];
endmodule

module axil_registers (
    input clk, rst,
    input s_axil_awvalid, output s_axil_awready, input [3:0] s_axil_awaddr,
    input s_axil_wvalid, output s_axil_wready, input [31:0] s_axil_wdata, input [3:0] s_axil_wstrb,
    output reg s_axil_bvalid, input s_axil_bready, output [1:0] s_axil_bresp,
    input s_axil_arvalid, output s_axil_arready, input [3:0] s_axil_araddr,
    output reg s_axil_rvalid, input s_axil_rready, output reg [31:0] s_axil_rdata,
    output [1:0] s_axil_rresp
);
    wire writes = s_axil_awvalid && s_axil_wvalid && (!s_axil_bvalid || s_axil_bready);
    wire [31:0] shown;
    words words (clk, rst, writes, s_axil_awaddr[3:2], s_axil_wdata, s_axil_wstrb,
        s_axil_araddr[3:2], shown);
    assign {s_axil_awready, s_axil_wready} = {2{writes}};
    assign s_axil_arready = !s_axil_rvalid || s_axil_rready;
    assign {s_axil_bresp, s_axil_rresp} = 0;
    always @(posedge clk) begin
        s_axil_bvalid <= !rst && (writes || s_axil_bvalid && !s_axil_bready);
        s_axil_rvalid <= !rst && (s_axil_arvalid || !s_axil_arready);
        if (s_axil_arready) s_axil_rdata <= shown;
    end
endmodule

module apb_registers (
    input clk, rst, psel, penable, pwrite, input [3:0] paddr, input [31:0] pwdata,
    input [3:0] pstrb, output pready, output [31:0] prdata, output pslverr
);
    words words (clk, rst, psel && penable && pwrite, paddr[3:2], pwdata, pstrb, paddr[3:2], prdata);
    assign {pready, pslverr} = 2'b10;
endmodule

// It writes a cycle before it acknowledges.
module wishbone_registers (
    input clk, rst, wb_cyc, wb_stb, wb_we, input [3:0] wb_adr, input [31:0] wb_datwr,
    input [3:0] wb_sel, output reg wb_ack, output reg [31:0] wb_datrd
);
    wire asks = wb_cyc && wb_stb && !wb_ack;
    wire [31:0] shown;
    words words (clk, rst, asks && wb_we, wb_adr[3:2], wb_datwr, wb_sel, wb_adr[3:2], shown);
    always @(posedge clk) {wb_ack, wb_datrd} <= {!rst && asks, shown};
endmodule
